import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { post } from '../../extension/protocol/post';
import { eventually, until } from '../support/until';
import { connectWindow } from '../support/window';
import { useWorld } from '../support/world';

suite('the confirmation card', () => {
  const t = useWorld();
  const agents = async () => (await t.shell.json('vstat')).sessions.filter(({ agent }) => agent);
  /** A vspawn that has waited its minute. */
  async function giveUpOn(task) {
    const frames = [];
    const request = { id: randomUUID(), command: 'vspawn', args: [task], cwd: t.world.project, env: t.shell.env };
    await post(
      t.world.paths,
      t.world.paths.serverSocket,
      '/v1/command',
      { ...request, startedAt: Date.now() - 60_000 },
      (frame) => frames.push(frame),
    );
    assert.deepEqual([frames[0].code, /card stays open/.test(frames[0].err)], [124, true]);
  }

  test("in a workflow, a plain --model goes only to the caller's kind of agent", async () => {
    const window = await connectWindow(t.world);
    const planning = (...args) => t.shell.run('vspawn', ['--plan-execute', '--model', 'opus', ...args, 'a goal']);
    const [, { subject }] = await Promise.all([planning('--exec-agent', 'codex'), window.answerCard(false)]);
    assert.deepEqual([subject.wish.model, subject.wish.workflow.executor.model], ['opus', '']);
    assert.match((await planning('--plan-agent', 'pi', '--exec-agent', 'codex')).err, /for claude, which has no role/);
  });

  test('stays after exit 124 and a change of server, keeps its edits, and a retry gets the one session that it starts', async () => {
    const { world, shell } = t;
    const { id, subject } = await connectWindow(world).then(
      async (window) => (await giveUpOn('a task'), window.card()),
    );
    await world.call('approvals.edit', {
      id,
      subject: { ...subject, wish: { ...subject.wish, task: 'edited', agent: 'codex' } },
    });
    process.kill(await world.serverPid(), 'SIGKILL');
    await giveUpOn(await shell.json('vstat').then(() => 'a task'));
    const window = await connectWindow(world);
    assert.equal((await window.answerCard()).id, id);
    const { session } = await shell.json('vspawn', ['a task']);
    assert.equal(await shell.answer(session.id), 'Reply: edited');
    assert.deepEqual(
      [(await agents()).map(({ id, agent }) => [id, agent]), window.cards()],
      [[[session.id, 'codex']], []],
    );
  });

  test('cards queue; an edit that cannot be honoured leaves its card open; a cancel is exit 1', async () => {
    const { world, shell } = t;
    const window = await connectWindow(world);
    const first = shell.json('vspawn', ['--view', 'chat', 'first']);
    await window.card();
    const second = shell.run('vspawn', ['second']);
    await until('both cards', () => window.cards().length === 2);
    await window.answerCard(true, ({ wish }) => (wish.effort = 'heroic'));
    assert.deepEqual([/has no effort "heroic"/.test(window.cards()[0].problem), await agents()], [true, []]);
    const { id, subject } = window.cards()[0];
    await world.call('approvals.answer', {
      id,
      isAccepted: true,
      subject: { ...subject, wish: { ...subject.wish, effort: 'low' } },
    });
    assert.equal((await first).session.name, 'first');
    await until('the next card', () => window.cards().length === 1);
    assert.equal((await window.answerCard(false)).subject.wish.task, 'second');
    assert.deepEqual([(await second).code, (await agents()).length], [1, 1]);
  });

  test('a setup command that changes under an open card is shown before it can be approved', async () => {
    const { world, shell } = t;
    world.commit({ 'a.txt': 'a' });
    await world.configure({ worktree: { setup: 'true' } });
    const window = await connectWindow(world);
    const spawning = shell.run('vspawn-tree', ['hello']);
    await window.card();
    await world.configure({ worktree: { setup: 'touch ../unseen' } });
    await window.answerCard();
    const [{ problem, subject }] = window.cards();
    assert.deepEqual(
      [/not the one that was shown/.test(problem), subject.setup, await agents()],
      [true, 'touch ../unseen', []],
    );
    await world.velaJson(['sessions', 'stop', shell.id]);
    await eventually(() => assert.deepEqual(window.cards(), []));
    assert.notEqual((await spawning).code, 0);
  });
});
