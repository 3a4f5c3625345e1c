import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pidExists } from '../../extension/platform/processes';
import { SEGMENT_BYTES } from '../../extension/protocol/jobFiles';
import { writeFile } from '../support/files';
import { runProgram } from '../support/programs';
import { includesProgram, isWindows, linuxTest, posixTest, slashed } from '../support/system';
import { eventually, until } from '../support/until';
import { killIfAlive, useWorld, velaScript } from '../support/world';

suite('vrun', () => {
  const t = useWorld();
  const vrun = (...args) => t.shell.run('vrun', args);
  const brief = ({ state, exitCode, tail }) => [state, exitCode, tail];
  const job = (...args) => t.shell.json('vrun', args);
  const gate = () => slashed(join(t.world.folder, 'gate'));
  const untilGate = (then) => ['sh', '-c', `echo started; until [ -e ${gate()} ]; do sleep 0.05; done; ${then}`];
  const printf = (format) => ['sh', '-c', `printf '${format}'`];
  const started = (label) => until('its first line', async () => (await job('--status', label)).tail);
  const pidsIn = (tail) => tail.match(/\d+/g).map(Number);
  const areGone = (pids) =>
    eventually(async () =>
      assert.deepEqual(
        (await t.world.processes()).filter(({ pid }) => pids.includes(pid)),
        [],
      ),
    );

  test("ends as its command does, with the caller's arguments, directory and environment", async () => {
    const script = writeFile(join(t.world.folder, 'not executable'), 'true');
    const cases: [string[], number, string | RegExp][] = [
      [['true'], 0, ''],
      [['sh', '-c', 'echo out; echo err >&2; echo again; exit 3'], 3, 'out\nerr\nagain\n'],
      [['no-such-program'], 127, /no-such-program was not found/],
      [
        [
          '--',
          'node',
          '-p',
          'process.argv.slice(1).join("|")',
          '--',
          'two words',
          '',
          '*',
          '$HOME',
          '--help',
          '-t',
          'a\nb',
        ],
        0,
        'two words||*|$HOME|--help|-t|a\nb\n',
      ],
      [printf(String.raw`\377\000\033[31mred\033]0;title\007 50%%\r100%%\r\nПривет`), 0, '100%\nПривет'],
      [['node', '-p', 'process.cwd()'], 0, `${t.world.project}\n`],
      [['sh', '-c', 'cat; echo "$OWN $ELECTRON_RUN_AS_NODE"; vstat | grep -c "(you)"'], 0, 'mine \n1\n'],
    ];
    if (!isWindows)
      cases.push(
        [['sh', '-c', 'echo err > /dev/stderr'], 0, 'err\n'],
        [['sh', '-c', 'kill -SEGV $$'], 139, ''],
        [['sh', '-c', 'echo "$PWD"'], 0, `${t.world.project}\n`],
        [['sh', '-c', 'kill 0'], 143, ''],
        [[script], 126, /cannot be run/],
      );
    for (const [command, exitCode, tail] of cases) {
      const { code, out } = await t.shell.run('vrun', ['--json', 'same label', ...command], { env: { OWN: 'mine' } });
      const report = JSON.parse(out);
      assert.deepEqual([code, report.state, report.exitCode], [exitCode, 'exited', exitCode], out);
      (typeof tail === 'string' ? assert.equal : assert.match)(report.tail, tail as any);
    }
    assert.match(
      (await vrun('text', 'echo', 'hi')).out,
      /^hi\nJob "text" exited with code 0 after [\d.]+ s\. Log: \S+\n$/,
    );
    // On Windows it might be a command of cmd.exe's own, so it is found wanting only once it has run.
    if (!isWindows) assert.equal((await vrun('--background', 'missing', 'no-such-program')).code, 127);
    assert.deepEqual(readdirSync(t.world.project), ['.git']);
  });

  test('the log has the very bytes, up to its cap, and the tail has the very end', async () => {
    const binary = await job('binary', ...printf(String.raw`\377\000\033[0m`));
    assert.deepEqual([...readFileSync(binary.log)], [255, 0, 27, 91, 48, 109]);
    const { log, problem } = await job('long', 'awk', 'BEGIN { while (line < 12000000) print ++line }');
    const { tail } = await job('--output', 'long');
    assert.equal(tail, Array.from({ length: 2000 }, (_, line) => `${11_998_001 + line}\n`).join(''));
    assert.match(problem, /the log is capped/);
    for (const file of [log, log.replace(/log$/, 'older.log')]) assert.ok(statSync(file).size <= SEGMENT_BYTES);
    await job('wide', 'node', '-p', '"я".repeat(100_000)');
    assert.equal((await job('--output', 'wide')).tail, `${'я'.repeat(24_999)}\n`);
  });

  test('after -t, Ctrl+C or the death of the server it goes on, and holds its session at working', async () => {
    assert.equal((await vrun('-t', '0', 'timed', ...untilGate('exit 5'))).code, 124);
    await t.shell.reaches(t.shell.id, { state: 'working', turn: 'unknown' });
    assert.match((await vrun('timed', 'true')).err, /still running/);
    const interrupted = t.world.program('vrun', ['interrupted', ...untilGate('exit 6')], { env: t.shell.env });
    await started('interrupted');
    interrupted.type('\x03');
    assert.equal(await interrupted.exited(), 130);
    await interrupted.shows('"interrupted" goes on');
    const waiting = vrun('waited', ...untilGate('exit 7'));
    await started('waited');
    assert.equal((await vrun('--output', 'timed', '--wait', '0')).code, 124);
    const follower = (await t.world.shell('Follower')).run('vstat', ['--follow']);

    process.kill(await t.world.serverPid(), 'SIGKILL');
    writeFile(gate(), '');
    assert.equal((await waiting).code, 7);
    assert.deepEqual(brief(await job('--output', 'timed', '--wait', '30')), ['exited', 5, 'started\n']);
    assert.deepEqual(brief(await job('--output', 'interrupted', '--wait', '30')), ['exited', 6, 'started\n']);
    assert.match((await follower).out, /Nobody else is working/);
    assert.deepEqual(
      (await job('--list')).jobs.map(({ label }) => label),
      ['timed', 'interrupted', 'waited'],
    );
    assert.match((await (await t.world.shell('Other')).run('vrun', ['--status', 'timed'])).err, /has no job "timed"/);
  });

  posixTest('--kill ends all that it started, also what ignores TERM, and a killed supervisor means lost', async () => {
    // macOS has no setsid program.
    const daemon = "perl -MPOSIX -e 'setsid; sleep 600'";
    await job('--background', 'stubborn', 'sh', '-c', `trap '' TERM; (${daemon} & echo $! $$); sleep 600`);
    const pids = pidsIn(await started('stubborn'));
    const { jobs, state } = await t.shell.status(t.shell.id);
    assert.deepEqual(
      [state, jobs.map(({ label, background }) => [label, background])],
      ['unknown', [['stubborn', true]]],
    );
    assert.deepEqual(brief(await job('--kill', 'stubborn')).slice(0, 2), ['killed', 137]);
    await areGone(pids);

    const waiting = vrun('--json', 'orphan', 'sh', '-c', 'echo $PPID $$; exec sleep 600');
    const [supervisor, command] = pidsIn(await started('orphan'));
    killIfAlive(supervisor);
    const { code, out } = await waiting;
    assert.deepEqual([code, ...brief(JSON.parse(out)).slice(0, 2), pidExists(command)], [1, 'lost', null, true]);
    await job('--kill', 'orphan');
    await areGone([command]);
  });

  posixTest('it outlives its session, and a stop ends it and what an earlier job left', async () => {
    const script = `vrun left sh -c 'sleep 600 & echo $!' && vrun --background web sh -c 'echo $$; exec sleep 600' && until vrun --status web | grep -q '^[0-9]'; do :; done; vrun --status web`;
    const { out } = await t.world.vela(['shell', '--name', 'Gone', '--', 'sh', '-c', script]);
    const pids = [...new Set(out.match(/^\d+$/gm).map(Number))];
    const gone = (await t.shell.json('vstat')).sessions.find(({ name }) => name === 'Gone');
    assert.deepEqual([gone.live, gone.jobs.length, pids.map(pidExists)], [false, 1, [true, true]]);
    await t.world.velaJson(['sessions', 'stop', 'Gone']);
    await areGone(pids);
    await t.world.velaJson(['sessions', 'delete', 'Gone']);
    await t.world.velaJson(['sessions', 'erase', gone.id]);
    assert.deepEqual(readdirSync(t.world.paths.jobs, { recursive: true }), ['stop']);
  });

  test('bad usage and a seventeenth job are refused', async () => {
    for (const args of [
      [],
      ['only-a-label'],
      ['../up', 'true'],
      ['--list', 'x', 'true'],
      ['--wait', '1', 'x', 'true'],
      ['-t', 'soon', 'x', 'true'],
    ])
      assert.equal((await vrun(...args)).code, 2, args.join(' '));
    const results = await Promise.all(
      Array.from({ length: 17 }, (_, index) => vrun('--background', `job${index}`, 'sleep', '600')),
    );
    assert.deepEqual(
      results.filter(({ code }) => code).map(({ err }) => /16 jobs are running/.test(err)),
      [true],
    );
    await t.world.velaJson(['stop']);
    await eventually(async () => assert.ok(!(await includesProgram(await t.world.processes(), 'sleep'))));
  });

  linuxTest('on a disk that fills up it still ends with the true code and the last lines', async () => {
    const home = join(t.world.folder, 'small');
    mkdirSync(home);
    const inner = `vrun --json big sh -c 'seq 4000000; exit 9'; echo "code $?"; vrun next touch ${gate()}; echo "code $?"`;
    const script = `mount -t tmpfs -o size=16m tmpfs "$VELA_HOME" && exec node "$0" shell -- sh -c "$1"`;
    const options = { cwd: t.world.project, env: { ...t.world.env, VELA_HOME: home } };
    const { out, err } = await runProgram('unshare', ['-rm', 'sh', '-c', script, velaScript, inner], options);
    const [report, ...codes] = out.trim().split('\n');
    assert.deepEqual(codes, ['code 9', 'code 1'], err);
    assert.match(JSON.parse(report).tail, /\n4000000\n$/);
    assert.match(JSON.parse(report).problem, /the log lacks \d+ bytes \(ENOSPC/);
    assert.match(err, /Cannot write to the data folder.*ENOSPC/);
    assert.ok(!existsSync(gate()));
  });
});
