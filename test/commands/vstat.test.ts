import assert from 'node:assert/strict';
import { holdPuppet, puppetSettings } from '../support/puppet';
import { until } from '../support/until';
import { useWorld } from '../support/world';

suite('vstat', () => {
  const t = useWorld();
  setup(() => t.world.configure({ agents: puppetSettings(t.world) }));

  async function puppet(name, state) {
    const { id } = await t.shell.spawn('claude', name);
    await t.shell.reaches(id, { state: 'waiting' });
    const held = await holdPuppet(t.world, id);
    const become = (next, expected) => (held.report(next), t.shell.reaches(id, { state: expected }));
    if (state) await become(state, state);
    return { id, become };
  }

  function follow(...args) {
    const child = t.world.start('vstat', ['--follow', ...args], { env: t.shell.env });
    const seen = { out: '', exit: new Promise((resolve) => child.on('close', resolve)) };
    child.stdout.on('data', (chunk) => (seen.out += chunk));
    return until('the first table', () => seen.out).then(() => seen);
  }

  test('gives the documented JSON', async () => {
    const { id } = await puppet('Worker', 'working');
    const { pid, lastActivity, conversationId, ...rest } = await t.shell.status(id);
    assert.deepEqual(rest, {
      id,
      name: 'Worker',
      agent: 'claude',
      view: 'terminal',
      kind: 'interactive',
      project: t.world.project,
      cwd: t.world.project,
      parentId: t.shell.id,
      archived: false,
      deleted: false,
      live: true,
      resumable: true,
      paused: false,
      unread: false,
      state: 'working',
      turn: 'working',
      reason: null,
      detail: null,
      jobs: [],
      queued: 0,
      messages: 0,
      tokens: 0,
    });
    assert.ok((await t.world.processes()).some((each) => each.pid === pid));
    assert.ok(Date.parse(lastActivity) <= Date.now() && conversationId.length === 36);
  });

  test('a reference is an id, a prefix, an exact name or a part of one, in that order and in any case', async () => {
    const [api, apiTests] = [await puppet('Straße API', undefined), await puppet('Straße API tests', undefined)];
    await t.world.velaJson(['sessions', 'rename', (await puppet('x', undefined)).id, api.id.slice(0, 8)]);
    const cases = [
      [api.id.toUpperCase(), api],
      [api.id.slice(0, 8), api],
      ['STRASSE api', api],
      ['TESTS', apiTests],
    ] as const;
    for (const [reference, { id }] of cases)
      assert.deepEqual(
        (await t.shell.json('vstat', [reference])).sessions.map((each) => each.id),
        [id],
      );
    assert.equal((await t.shell.run('vstat', [apiTests.id.slice(0, 7)])).code, 1);
  });

  test('--wait returns at the next change in its subtree, and a timeout exits 124', async () => {
    const [watched, other] = [await puppet('Watched', 'working'), await puppet('Other', 'working')];
    const waiting = t.shell.json('vstat', ['Watched', '--wait']);
    const timedOut = await t.shell.run('vstat', ['--wait', '--timeout', '1']);
    assert.deepEqual(
      [timedOut.code, /Nothing changed in 1 s/.test(timedOut.err), /Watched/.test(timedOut.out)],
      [124, true, true],
    );
    await other.become('done', 'waiting');
    await watched.become('blocked', 'asking');
    const { sessions, changed } = await waiting;
    assert.deepEqual([sessions.map(({ state }) => state), changed], [['asking'], [watched.id]]);
  });

  test('--follow prints each change until nobody works, and names who is asking', async () => {
    const [first, second] = [await puppet('First', 'working'), await puppet('Second', 'working')];
    const followed = await follow();
    await first.become(`blocked:kind=permission:msg=${btoa('run \x1b[2Jrm')}`, 'asking');
    await second.become('done', 'waiting');
    assert.equal(await followed.exit, 0);
    assert.match(
      followed.out,
      new RegExp(
        `asking +First \\(permission: run rm\\)\n.*waiting +Second\nNobody else is working. Asking: First \\(${first.id.slice(0, 8)}\\).\n$`,
      ),
    );
  });

  test('--follow goes on through the death of the server', async () => {
    const worker = await puppet('Worker', 'working');
    const followed = await follow('--json');
    process.kill(await t.world.serverPid(), 'SIGKILL');
    await worker.become('done', 'waiting');
    assert.equal(await followed.exit, 0);
    assert.equal(
      JSON.parse(followed.out.trim().split('\n').at(-1)).sessions.find(({ id }) => id === worker.id).state,
      'waiting',
    );
  });
});
