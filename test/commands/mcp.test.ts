import assert from 'node:assert/strict';
import { join } from 'node:path';
import { writeFile } from '../support/files';
import { connectMcp } from '../support/mcp';
import { claudeTranscript } from '../support/transcripts';
import { eventually, until } from '../support/until';
import { connectWindow } from '../support/window';
import { useWorld } from '../support/world';

suite("vela mcp, through the SDK's own client", () => {
  const t = useWorld();

  test('lists few words, and marks only the reading tools so', async () => {
    const { tools } = await (await connectMcp(t.world)).client.listTools();
    const names = (some) => some.map(({ name }) => name).join(' ');
    assert.equal(
      names(tools),
      'sessions search refer stat tell spawn flow kb schedule open bash bash_output bash_kill',
    );
    assert.equal(
      names(tools.filter(({ annotations }) => annotations.readOnlyHint)),
      'search refer stat kb bash_output',
    );
    assert.match(tools.find(({ name }) => name === 'bash').description, /OUTSIDE any sandbox/);
    assert.ok(JSON.stringify(tools).length < 6100);
  });

  test('searches, reads, lists, deletes, restores, switches and opens', async () => {
    const { world } = t;
    claudeTranscript(world.home, world.project).add('Pick a queue', { answer: 'We chose --sqlite for the wombat.' });
    claudeTranscript(world.home, join(world.home, 'other')).add('Another wombat');
    await world.velaJson(['import', '--all']);
    const { call, fails } = await connectMcp(world);
    assert.match(await call('search', { query: '--sqlite wombat' }), /Pick a queue[^]*>>>/);
    assert.doesNotMatch(await call('search', { query: 'wombat' }), /Another/);
    assert.match(await call('search', { query: 'wombat', scope: 'all' }), /Another/);
    assert.match(await call('refer', { session: 'pick a', range: '1:' }), /\[1\] assistant\nWe chose/);
    assert.match(await call('stat'), /test-client \(you\)/);
    assert.match(await call('stat', { wait: true, timeout: 0 }), /Nothing changed in 0 s/);
    await call('sessions', { action: 'delete', session: 'Pick a queue' });
    assert.doesNotMatch(await call('sessions', { action: 'list' }), /Pick a queue/);
    assert.match(await call('sessions', { action: 'list', trash: true }), /Pick a queue/);
    await call('sessions', { action: 'restore', session: 'Pick a queue' });
    await fails('sessions', { action: 'switch', session: 'Pick a queue' }, /No VS Code window/);

    const window = await connectWindow(world);
    const switching = call('sessions', { action: 'switch', session: 'Pick a queue' });
    assert.equal((await window.answerNext()).kind, 'reveal');
    await switching;
    const path = writeFile(join(world.project, '-a file.ts'), '');
    const opening = call('open', { targets: ['-a file.ts:3'] });
    assert.deepEqual((await window.answerNext()).target, { kind: 'file', path, line: 3 });
    await opening;
  });

  test('runs, hands off, reads, waits for and kills jobs, which are those of vrun', async () => {
    const { call, fails, client } = await connectMcp(t.world, t.shell.env);
    assert.match(
      await call('bash', { command: 'echo "${BASH_VERSION:+bash} $PWD"' }),
      /^bash \/.*project\nJob "echo-\w+" exited with code 0/,
    );
    await fails('bash', { command: 'echo broken >&2; exit 124' }, /^broken\nJob .* exited with code 124/);
    assert.match(
      await call('bash', { command: 'sleep 1; echo late', timeout: 0, label: 'slow' }),
      /goes on in the background/,
    );
    assert.match(await call('bash_output', { label: 'slow', wait: 30 }), /^late\nJob "slow" exited with code 0/);
    assert.match(await call('bash', { command: 'sleep 600', background: true, label: 'web' }), /has been running/);
    assert.equal((await t.shell.json('vrun', ['--status', 'web'])).state, 'running');
    assert.match(await call('bash_kill', { label: 'web' }), /"web" was killed/);

    const cancelling = new AbortController();
    const cancelled = client.callTool(
      { name: 'bash', arguments: { command: 'sleep 600', label: 'left' } },
      undefined,
      cancelling,
    );
    await until('the job', () => t.shell.json('vrun', ['--status', 'left']));
    cancelling.abort();
    await assert.rejects(cancelled);
    await client.close();
    assert.equal((await t.shell.json('vrun', ['--status', 'left'])).state, 'running');
  });

  test('every tool says what is wrong, and goes on serving, also when the server dies', async () => {
    const { call, fails, client } = await connectMcp(t.world);
    await fails('nothing', {}, /no such tool. Choose one of: sessions/);
    await fails('sessions', { action: 'erase' }, /action must be one of list, delete, restore, switch/);
    await fails('search', { query: 7, word: 'x' }, /query must be of type string; it takes no word/);
    await fails('refer', { session: 'nobody' }, /No session matches "nobody"/);
    await fails('stat', { timeout: 301 }, /from 0 to 300/);
    await fails('tell', { session: 'Test shell', message: 'hi' }, /plain shell/);
    await fails('spawn', { task: 'x', agent: 'hal' }, /cannot start an agent called "hal"/);
    await fails('open', { targets: ['missing.md'] }, /Cannot open missing.md/);
    await fails('bash', { command: 'true', timeout: 3601 }, /timeout must be within its range/);
    await fails('bash_output', { label: 'none' }, /has no job "none"/);
    await fails('bash_kill', {}, /label must be of type string/);
    process.kill(await t.world.serverPid(), 'SIGKILL');
    assert.match(await call('stat'), /\(you\)/);
    await client.close();
    await eventually(async () => assert.equal((await t.shell.json('vstat')).sessions.length, 1));
  });
});
