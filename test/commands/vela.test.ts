import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Paths } from '../../extension/platform/paths';
import { writeProgram } from '../support/programs';
import { puppetSettings } from '../support/puppet';
import { isWindows, posixTest } from '../support/system';
import { eventually } from '../support/until';
import { useWorld } from '../support/world';

suite('vela', () => {
  const t = useWorld();
  const listed = async () => (await t.world.velaJson(['sessions', 'list'])).sessions;
  const inShell = (script, options?) => t.world.vela(['shell', '--', 'sh', '-c', script], options);

  test("shell exits with its command's code, and passes stdin and arguments on untouched", async () => {
    assert.deepEqual(
      await t.world.vela(['shell', '--', 'sh', '-c', 'cat; printf "[%s]" "$@"; exit 7', 'sh', '--name', '', 'a b'], {
        input: 'in',
      }),
      { code: 7, out: 'in[--name][][a b]', err: '' },
    );
    if (!isWindows) assert.equal((await inShell('kill -TERM $$')).code, 143);
    const { code, out, err } = await t.world.vela(['shell', '--', 'no-such-program']);
    // On Windows, cmd.exe has its say first.
    const own = isWindows ? err.slice(err.indexOf('vela: ')) : err;
    assert.deepEqual([code, out, own], [127, '', 'vela: no-such-program was not found. Check its name and PATH.\n']);
  });

  test('a shell that leaves nothing behind is forgotten, and its children outlive it', async () => {
    await t.world.configure({ agents: puppetSettings(t.world) });
    await inShell('vstat');
    assert.deepEqual(
      (await listed()).map(({ name }) => name),
      ['Test shell'],
    );
    await t.world.vela(['shell', '--name', 'Script', '--', 'vspawn', '--yes', 'left behind']);
    const [child, script] = ['left behind', 'Script'].map((name) =>
      listed().then((all) => all.find((each) => each.name === name)),
    );
    assert.deepEqual(
      [(await child).live, (await child).parentId, (await script).live],
      [true, (await script).id, false],
    );
  });

  test('a shell that was killed is noticed', async () => {
    const doomed = await t.world.shell('Doomed');
    process.kill((await t.shell.status(doomed.id)).pid, 'SIGKILL');
    await eventually(async () =>
      assert.deepEqual(
        (await t.shell.json('vstat')).sessions.map(({ name }) => name),
        ['Test shell'],
      ),
    );
  });

  test('inside a session, shell and new make a child, under the depth limit', async () => {
    await t.world.configure({ agents: puppetSettings(t.world) });
    assert.equal(JSON.parse((await t.shell.run('vela', ['new', '--json'])).out).session.parentId, t.shell.id);
    const nested = (depth) =>
      t.shell.run('vela', [...Array(depth).fill(['shell', '--', 'vela']).flat().slice(0, -1), 'vstat']);
    assert.match((await nested(4)).out, /^.* {6}└ Shell \(you\)$/m);
    assert.match((await nested(5)).err, /nested 4 deep/);
  });

  test('a repository with its worktrees is one project, and any other folder its own', async () => {
    const { world } = t;
    world.git('commit', '--allow-empty', '-qm', 'First');
    world.git('worktree', 'add', '-q', '../tree');
    mkdirSync(join(world.home, 'tree', 'sub'));
    symlinkSync(world.project, join(world.home, 'link'));
    const projectOf = async (cwd) =>
      (await world.velaJson(['shell', '--', 'vstat'], { cwd })).sessions.find(({ name }) => name === 'Shell').project;
    for (const folder of ['tree/sub', 'link']) assert.equal(await projectOf(join(world.home, folder)), world.project);
    assert.equal(await projectOf(world.home), world.home);
  });

  posixTest('the commands work without curl, and under a data folder with a long, odd name', async () => {
    const VELA_HOME = join(t.world.folder, `it's "ä" $HOME ${'long '.repeat(25)}`);
    const { serverSocket } = new Paths(VELA_HOME);
    t.world.onClose(() => rmSync(dirname(serverSocket), { force: true }));
    assert.match((await inShell('vstat', { env: { VELA_HOME } })).out, /Shell \(you\)/);
    // The short link to the sockets lives where cleaners delete.
    assert.match((await inShell(`rm ${dirname(serverSocket)}; vstat`, { env: { VELA_HOME } })).out, /Shell \(you\)/);
    assert.match((await inShell('PATH=$VELA_HOME/bin vstat')).out, /Shell \(you\)/);
  });

  posixTest('a quick command does not start Node', async () => {
    const { out, err } = await t.shell.run('vstat', [], { env: { NODE_OPTIONS: '--no-such-option' } });
    assert.match(out + err, /Test shell \(you\)/);
  });

  test('colour only on a terminal', async () => {
    for (const [env, isColoured] of [
      [{}, true],
      [{ NO_COLOR: '1' }, false],
    ] as const)
      for (const args of [[], ['--follow']]) {
        const terminal = t.world.terminal(['shell', '--', 'vstat', ...args], { env });
        await terminal.shows('(you)');
        // Windows' console sends other escape sequences of its own.
        assert.equal((isWindows ? /\x1b\[(3\d|9\d|2)m/ : /\x1b\[/).test(terminal.raw()), isColoured);
      }
    assert.doesNotMatch((await t.shell.run('vstat')).out, /\x1b/);
  });

  test('a mistyped subcommand is named', async () =>
    assert.deepEqual(await t.world.vela(['sesions', 'list']), {
      code: 2,
      out: '',
      err: 'vela: "sesions" is not a subcommand. See "vela --help".\n',
    }));

  test('a person whose search finds nothing is told if the history has not been imported', async () => {
    async function search() {
      const terminal = t.world.terminal(['shell', '--', 'vsearch', 'wombat']);
      await terminal.shows('no matches');
      return terminal.text();
    }
    assert.match(await search(), /until you run "vela import"\.\s*\n\s*no matches/);
    await t.world.velaJson(['import']);
    assert.doesNotMatch(await search(), /vela import/);
  });

  test("with a path it hands over to VS Code's command, outside the session", async () => {
    const { world, shell } = t;
    assert.match(
      (await world.vela([], { env: { PATH: world.bin } })).err,
      /VS Code was not found on PATH \(tried code,/,
    );
    const line = "process.argv[2] + ' [' + (process.env.VELA_SESSION ?? '') + ']\\n'";
    writeProgram(join(world.bin, 'code'), `require('fs').appendFileSync(process.env.HOME + '/opened', ${line});`);
    await shell.run('vela');
    await shell.run('vela', ['..']);
    assert.equal(readFileSync(join(world.home, 'opened'), 'utf8'), `${world.project} []\n${world.home} []\n`);
  });

  test('doctor names the server and says what is wrong with an agent', async () => {
    const { world } = t;
    const old = writeProgram(join(world.folder, 'old-claude'), "console.log('2.0.1 (Claude Code)');");
    await world.configure({ agents: { claude: { executable: old }, codex: { executable: '/nowhere/codex' } } });
    const { server, agents } = await world.velaJson(['doctor']);
    assert.deepEqual([server.pid, server.host], [await world.serverPid(), 'headless']);
    assert.deepEqual(
      agents.slice(0, 2).map(({ version, state }) => [version, state]),
      [
        ['2.0.1', null],
        [null, null],
      ],
    );
    assert.match(
      (await world.vela(['doctor'])).out,
      />=2\.1\.295, so its state may show as unknown[^]*Codex was not found.*\n.*\/nowhere\/codex/,
    );
  });
});
