import assert from 'node:assert/strict';
import { Schedules } from '../../extension/schedules/schedules';
import { connectMcp } from '../support/mcp';
import { openParts } from '../support/parts';
import { until } from '../support/until';
import { connectWindow } from '../support/window';
import { useWorld, World } from '../support/world';

suite('vela schedule', () => {
  const t = useWorld();
  const schedule = (...args) => t.world.velaJson(['schedule', ...args]);
  const listed = async () => (await schedule('list')).schedules;

  test('adds, lists, runs now without overlap, tells the window, and removes', async () => {
    const { world, shell } = t;
    for (const [args, problem] of [
      [['0 9 * *', 'x'], /five fields/],
      [['0 0 30 2 *', 'x'], /no such time ever comes/],
      [['@daily', '--agent', 'nobody', 'x'], /nobody/],
      [['@daily', ' '], /prompt is empty/],
    ] as const)
      assert.match((await world.vela(['schedule', 'add', ...args])).err, problem);
    const window = await connectWindow(world);
    const { schedule: added } = await schedule('add', '@yearly', '--name', 'Audit', '--view', 'chat', 'hold: audit');
    assert.match((await world.vela(['schedule', 'list'])).out, /@yearly +claude +\d{4}-01-01 00:00 +Audit in /);
    const { session } = await schedule('run', 'aud');
    assert.deepEqual([session.kind, session.cwd], ['scheduler', world.project]);
    await until('the run', () => world.model.isHolding('audit'));
    assert.match((await world.vela(['schedule', 'run', added.id])).err, /has not finished/);
    world.model.release('audit');
    await until('the notice', () => window.notices().some((notice) => notice.session.id === session.id));
    await shell.answer(session.id, /Released audit/);

    const second = await schedule('run', 'Audit');
    await shell.reaches(session.id, { live: false });
    const [{ runs, nextRun }] = await listed();
    assert.deepEqual([runs, nextRun], [[session.id, second.session.id], added.nextRun]);
    assert.match(await (await connectMcp(world)).call('schedule', { action: 'remove', name: 'Audit' }), /Removed/);
    assert.deepEqual(await listed(), []);
  });

  test('a sandboxed agent needs a card', async () => {
    const { world, shell } = t;
    const inSandbox = async (command) => shell.answer((await shell.spawn('codex', `run: ${command}`)).id, /Tool said/);
    assert.match(
      await inSandbox('vela schedule add @yearly Tidy up; vkb status'),
      /approval to schedule a session[^]*0 memories/,
    );
    const window = await connectWindow(world);
    const answer = inSandbox('vela schedule add @yearly Tidy up; vela schedule run Tidy');
    await window.card();
    assert.deepEqual(await listed(), []);
    // What the card showed is what is scheduled.
    const { subject } = await window.answerCard(true, ({ wish }) => (wish.prompt = 'Something else'));
    assert.deepEqual([subject.kind, subject.wish.agent], ['schedule', 'codex']);
    assert.match(await answer, /Scheduled “Tidy up”[^]*cannot be run from a sandbox/);
    assert.deepEqual(
      (await listed()).map(({ prompt, runs }) => [prompt, runs]),
      [['Tidy up', []]],
    );
  });
});

suite('a schedule whose times passed with no server', () => {
  let world: World;
  setup(async () => void (world = await World.create()));
  teardown(() => world.close());

  test('is made up once, though the server is killed as the run begins', async () => {
    const list = async () => (await world.velaJson(['schedule', 'list'])).schedules[0];
    async function killServer() {
      const pid = await world.serverPid();
      process.kill(pid, 'SIGKILL');
      await until('the server to end', async () => !(await world.processes()).some((each) => each.pid === pid));
    }
    const { schedule } = await world.velaJson(['schedule', 'add', '@yearly', '--agent', 'codex', 'Count the wombats']);
    await killServer();
    const parts = await openParts(world.paths.store);
    const stored = new Schedules({ ...parts, now: () => 0 } as any);
    stored.update(schedule.id, { dueAt: Date.parse('2020-01-01') });
    stored.dispose();
    parts.store.close();

    const { runs } = await list();
    await killServer();
    await (await world.shell()).answer(runs[0], /Reply: Count the wombats/);
    assert.deepEqual(await list().then((each) => [each.runs, each.nextRun]), [runs, schedule.nextRun]);
    assert.equal(world.model.requests.filter(({ prompt }) => prompt === 'Count the wombats').length, 1);
  });
});
