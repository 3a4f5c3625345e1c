import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { scratchFolder, writeFile } from '../../test/support/files';
import { writeProgram } from '../../test/support/programs';
import { posixTest, slashed, systemEnvironment } from '../../test/support/system';
import { fitsArgument } from '../agents/agent';
import { noticeProgram } from '../editor/desktopNotice';
import { commandFiles, commandFolder } from '../editor/installVela';
import { hookCommand, hookProgram } from '../protocol/variables';
import { commandShims, hookShim } from '../server/shims';
import { searchPath, withSearchPath } from './environment';
import { isWithin, Paths, userDataFolder } from './paths';
import { listProcesses, withTrueParents } from './processes';
import { checkArguments, findProgram } from './programs';
import { launcherOf } from './runtime';
import { inBash, inUserShell } from './shell';
import type { System } from './system';
import { batchFile } from './windowsScripts';

const SYSTEMS: System[] = ['linux', 'darwin', 'win32'];
const onEach = (work: (system: System) => unknown) => SYSTEMS.map(work);

suite('on Linux, macOS and Windows', () => {
  let folder;
  const program = (name) => writeFile(join(folder, name), '#!/bin/sh\n', 0o755);
  setup(() => (folder = scratchFolder()));
  teardown(() => rmSync(folder, { recursive: true }));

  test('data lies where the system keeps it', () => {
    const place = (env, system) =>
      userDataFolder(env, system === 'win32' ? 'C:\\Users\\a' : '/a', ['XDG_STATE_HOME', '.local/state'], system);
    assert.deepEqual(
      onEach((system) => place({}, system)),
      ['/a/.local/state', '/a/Library/Application Support', 'C:\\Users\\a\\AppData\\Local'],
    );
    assert.deepEqual(
      onEach((system) => place({ XDG_STATE_HOME: '/x', LOCALAPPDATA: 'D:\\x' }, system)),
      ['/x', '/a/Library/Application Support', 'D:\\x'],
    );
  });

  posixTest("a socket's name fits however long the data folder's is, and a pipe's ignores case", () => {
    const long = `/${'я'.repeat(200)}`;
    for (const system of ['linux', 'darwin'] as const)
      assert.ok(Buffer.byteLength(new Paths(long, system).runnerSocket('0123456789ab')) <= 103);
    const pipe = (home) => new Paths(home, 'win32').serverSocket;
    assert.match(pipe(long), /^\\\\\.\\pipe\\vela-[0-9a-f]{16}-server\.sock$/);
    assert.equal(pipe('c:\\Users\\a'), pipe('C:\\Users\\a'));
    assert.notEqual(pipe('C:\\Users\\a'), pipe('C:\\Users\\b'));
  });

  test('a path lies within a folder by whole names, and on Windows in any case', () => {
    assert.deepEqual(
      [
        isWithin('c:\\a\\b', 'C:\\a', 'win32'),
        isWithin('C:\\ab', 'C:\\a', 'win32'),
        isWithin('C:\\a', 'c:\\', 'win32'),
      ],
      [true, false, true],
    );
    for (const system of ['linux', 'darwin'] as const)
      assert.deepEqual([isWithin('/a/b', '/a', system), isWithin('/A/b', '/a', system)], [true, false]);
  });

  test('PATH keeps its spelling and its separator', () => {
    const added = (env, system) => withSearchPath(env, ['bin', ...searchPath(env, system)], system);
    assert.deepEqual(added({ Path: 'C:\\a;;bin' }, 'win32'), { Path: 'bin;C:\\a' });
    assert.deepEqual(added({ Path: 'x', PATH: '/a::bin' }, 'darwin'), { Path: 'x', PATH: 'bin:/a' });
  });

  posixTest("a script runs in bash, but never in WSL's", () => {
    const [git, wsl] = [program('Git/bash'), program('System32/bash')];
    const shells = (PATH) => onEach((system) => inBash('make', { PATH }, system)[0]);
    assert.deepEqual(shells(join(git, '..')), ['bash', 'bash', git]);
    assert.deepEqual(shells(join(wsl, '..')), ['bash', 'bash', 'powershell.exe']);
    assert.deepEqual(shells(''), ['sh', 'sh', 'powershell.exe']);
    assert.deepEqual(
      onEach((system) => inUserShell('make', { SHELL: '/bin/zsh' }, system)[0]),
      ['/bin/zsh', '/bin/zsh', 'powershell.exe'],
    );
  });

  test('a program is looked for on PATH alone', () => {
    const found = writeProgram(join(folder, 'b', 'tool'), '');
    const PATH = [join(folder, 'a'), join(folder, 'b')].join(delimiter);
    assert.equal(findProgram('tool', { PATH }).toLowerCase(), found.toLowerCase());
    assert.equal(findProgram('sh', {}), undefined);
  });

  test('a text is an argument only where it arrives whole (scenario 22)', () => {
    const fits = (text) => onEach((system) => fitsArgument(text, system));
    assert.deepEqual(fits('я'.repeat(20_000)), [true, true, true]);
    assert.deepEqual(fits('"'.repeat(20_000)), [true, true, false]);
    assert.deepEqual(fits('я'.repeat(65_000)), [false, false, false]);
    const [batch, binary] = [program('npm.cmd'), program('node.exe')];
    assert.throws(() => checkArguments(batch, ['a\nb'], {}, 'win32'), /several lines/);
    checkArguments(batch, ['a b'], {}, 'win32');
    checkArguments(binary, ['a\nb'], {}, 'win32');
  });

  posixTest('each launcher leaves Node running as no child of ours, with its arguments and its input', async () => {
    const script = writeFile(
      join(folder, 'a script.js'),
      "console.error(JSON.stringify([process.argv[2], require('fs').readFileSync(0, 'utf8'), process.ppid]))",
    );
    for (const system of SYSTEMS) {
      const [launcher, ...args] = launcherOf({ node: process.execPath, folder }, system);
      const child = spawn(launcher, [...args, '--no-warnings', script, 'a "b"'], {
        stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
      });
      (child.stdio[3] as any).end('input');
      const [argument, input, parent] = JSON.parse(await text(child.stderr));
      assert.deepEqual([argument, input, parent === process.pid], ['a "b"', 'input', false]);
    }
  });

  test('a parent that is younger than its child only has the pid of one', () => {
    const info = (pid, parentPid, started) => ({ pid, parentPid, started, terminal: null });
    const listed = [
      info(8, 4, '639000000000000001'),
      info(12, 8, '639000000000000000'),
      info(16, 8, '639000000000000002'),
    ];
    assert.deepEqual(
      withTrueParents(listed).map(({ parentPid }) => parentPid),
      [4, 0, 8],
    );
  });

  posixTest("ps gives a process the same start time in any caller's time zone", async () => {
    const zone = process.env.TZ;
    const seenFrom = async (TZ) => {
      process.env.TZ = TZ;
      return (await listProcesses('darwin')).find(({ pid }) => pid === process.pid);
    };
    try {
      const [east, west] = [await seenFrom('JST-9'), await seenFrom('PST8')];
      assert.equal(east.parentPid, process.ppid);
      // Linux's ps works the time out anew on each call, to within a second.
      assert.ok(Math.abs(Date.parse(east.started) - Date.parse(west.started)) <= 1000);
    } finally {
      if (zone === undefined) delete process.env.TZ;
      else process.env.TZ = zone;
    }
  });

  posixTest('every command has a script for each shell, and Git Bash rewrites only paths', () => {
    const node = writeFile(
      join(folder, "it's node"),
      '#!/bin/sh\necho "$ELECTRON_RUN_AS_NODE $MSYS2_ARG_CONV_EXCL $3"\n',
      0o755,
    );
    const shims = (system) => commandShims(new Paths(folder, system), { node, folder });
    const names = [...shims('linux').keys()];
    assert.deepEqual([...shims('darwin').keys()], names);
    assert.deepEqual(
      [...shims('win32').keys()],
      names.flatMap((name) => [name, `${name}.cmd`, `${name}.ps1`]),
    );
    const run = (name, system) =>
      execFileSync('/bin/sh', ['-c', shims(system).get(name), name, '/review'], { env: {}, encoding: 'utf8' });
    assert.deepEqual(
      onEach((system) => run('vtell', system)),
      ['1  /review\n', '1  /review\n', '1 * /review\n'],
    );
    assert.equal(run('vopen', 'win32'), '1  /review\n');
  });

  test('a batch file keeps a percent sign, and changes the code page only for a path that needs it', () => {
    const lines = (path) =>
      batchFile('Ours', { variables: { A: path } }, 'run')
        .split('\r\n')
        .slice(3, -1);
    assert.deepEqual(lines('C:\\100% & more'), ['set "A=C:\\100%% & more"', 'run']);
    assert.deepEqual(lines('C:\\Иван').slice(1), [
      '%SystemRoot%\\System32\\chcp.com 65001 <nul >nul',
      'set "A=C:\\Иван"',
      '%SystemRoot%\\System32\\chcp.com %VELA_PAGE% <nul >nul',
      'run',
    ]);
  });

  posixTest('a hook is named in the form of the shell that an agent runs it in', () =>
    assert.deepEqual(
      [new Paths("/it's", 'darwin'), new Paths('C:\\a $b', 'win32'), new Paths("C:\\it's", 'win32')].map(hookCommand),
      ["exec '/it'\\''s/runtime/hook'", ". 'C:/a $b/runtime/hook.cmd'", `. "C:/it's/runtime/hook.cmd"`],
    ),
  );

  test("Windows' hook is a batch file that bash can read as well", () => {
    const paths = new Paths(join(folder, "it's a folder"), 'win32');
    writeFile(join(folder, 'hook.js'), 'process.stdin.pipe(process.stdout)');
    writeFile(slashed(hookProgram(paths)), hookShim(paths, { node: process.execPath, folder }));
    const options = { env: systemEnvironment(folder, []), input: '{"é":1}', encoding: 'utf8' } as const;
    assert.equal(execFileSync('bash', ['-c', hookCommand(paths)], options), options.input);
  });

  posixTest("vela is installed in a folder on the user's PATH, for each shell", async () => {
    assert.deepEqual(
      await Promise.all(onEach((system) => commandFolder({ PATH: '/a/bin', LOCALAPPDATA: 'D:\\x' }, '/a', system))),
      ['/a/bin', '/a/bin', 'D:\\x\\Microsoft\\WindowsApps'],
    );
    assert.deepEqual(
      onEach((system) => commandFiles(new Paths(folder, system)).map(([name]) => name)),
      [['vela'], ['vela'], ['vela', 'vela.cmd', 'vela.ps1']],
    );
  });

  test("a notification's text is never part of a script", () => {
    const [linux, macOs, windows] = onEach((system) => noticeProgram('"; evil', system)) as [string, string[]][];
    assert.deepEqual([linux[0], macOs[0], windows[0]], ['notify-send', 'osascript', 'powershell.exe']);
    assert.deepEqual(
      [linux, macOs, windows].map(([, args]) => args.filter((arg) => arg.includes('evil'))),
      [['"; evil'], ['"; evil'], []],
    );
  });
});
