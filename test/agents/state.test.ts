import assert from 'node:assert/strict';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isWindows, whileHeld } from '../support/system';
import { until } from '../support/until';
import { useWorld } from '../support/world';

const CLEAR_LINE = '\x15';
const ESC = '\x1b';

for (const agent of ['claude', 'codex'])
  suite(`the state of ${agent}`, () => {
    const t = useWorld();
    const is = (id, state) => async () => (await t.shell.status(id)).state === state;

    test('follows a prompt, a permission dialog, approval, Esc, errors and exit', async () => {
      const { world, shell } = t;
      const { id } = await shell.spawn(agent, 'hold: first');
      const terminal = world.terminal(['continue', id]);
      await until('the model to be asked', () => world.model.isHolding('first'));
      await shell.reaches(id, { live: true, state: 'working', turn: 'working', reason: null, queued: 0 });
      world.model.release('first');
      await shell.reaches(id, { state: 'waiting', reason: null });

      // Neither agent fires a hook on approval, so the command must run long enough to be seen working.
      await terminal.say('approve: touch approved; sh -c "until [ -e go ]; do sleep 0.1; done"');
      await shell.reaches(id, { state: 'asking', reason: 'permission' });
      assert.equal(existsSync(join(world.project, 'approved')), false);
      await terminal.pressUntil('\r', 'the command to run', () => existsSync(join(world.project, 'approved')));
      await shell.reaches(id, { state: 'working', reason: null });
      mkdirSync(join(world.project, 'go'));
      await shell.reaches(id, { state: 'waiting', reason: null });

      await terminal.say('approve: touch refused');
      await shell.reaches(id, { state: 'asking', reason: 'permission' });
      await terminal.pressUntil(ESC, 'the dialog to close', is(id, 'waiting'));
      await shell.reaches(id, { state: 'waiting', reason: 'interrupted' });
      assert.equal(existsSync(join(world.project, 'refused')), false);

      await terminal.say('fail: now');
      assert.match((await shell.reaches(id, { state: 'waiting', reason: 'api-error' })).detail, /scripted failure/);

      // Scenario 1: no end-of-turn hook follows an interrupt.
      await terminal.say('hold: second');
      await terminal.shows(whileHeld(agent, 'second'));
      await shell.reaches(id, { state: 'working', reason: null });
      terminal.type(ESC);
      await shell.reaches(id, { state: 'waiting', reason: 'interrupted' });

      // Where it had shown no answer, Claude Code puts the prompt back.
      if (isWindows) terminal.type(CLEAR_LINE);
      await terminal.say('limit: now');
      await shell.reaches(id, { state: 'waiting', reason: 'usage-limit' });

      await terminal.say('all is well');
      await shell.answer(id, /all is well/);
      await shell.reaches(id, { state: 'waiting', reason: null, detail: null });

      await terminal.say('/exit');
      await shell.reaches(id, { live: false, pid: null, state: 'waiting', reason: 'exited', detail: null });
      assert.equal(await terminal.exited(), 0);
    });

    test('is asking at a start-up dialog, never waiting, and the task arrives whole afterwards (scenario 3)', async () => {
      const { world, shell } = t;
      world.configureAgents({ trusted: [] });
      const task = 'First line, "quoted" $HOME `ticks` \\n\n\n  second line: Привет 你好 --flag';
      const { id } = await shell.spawn(agent, task);
      const followed = await shell.run('vstat', [id, '--follow']);
      assert.match(followed.out, /Asking: First line/);
      assert.doesNotMatch(followed.out, /waiting/);
      await shell.reaches(id, { state: 'asking', reason: 'startup-dialog', queued: 1 });
      assert.deepEqual(world.model.requests, []);

      const terminal = world.terminal(['continue', id]);
      await terminal.shows('Trust this folder?');
      // A dialog that is drawn anew for the attached terminal goes back to its first choice.
      const staysOnYes = async () =>
        /❯ Yes/.test(terminal.text()) && (await sleep(1000), /❯ Yes/.test(terminal.text()));
      if (agent === 'claude') await terminal.pressUntil(`${ESC}[B`, 'the choice to move', staysOnYes);
      await terminal.pressUntil('\r', 'the dialog to close', async () => !(await is(id, 'asking')()));
      await shell.reaches(id, { state: 'waiting', queued: 0 });
      assert.deepEqual(
        world.model.requests.map(({ prompt }) => prompt),
        [task],
      );
    });

    test('is waiting when it starts with no task', async () => {
      const { session } = await t.world.velaJson(['new', '--agent', agent]);
      await t.shell.reaches(session.id, { state: 'waiting', reason: null, messages: 0 });
    });

    test('tells a crash from an exit, with its last words', async () => {
      const { id } = await t.shell.spawn(agent, 'hold: crash');
      const { pid } = await t.shell.reaches(id, { state: 'working' });
      process.kill(pid, 'SIGKILL');
      assert.match(
        (await t.shell.reaches(id, { live: false, state: 'unknown', reason: 'exited' })).detail,
        isWindows ? /^exit code 1:/ : /^exit code 137/,
      );
    });
  });

suite('Claude Code', () => {
  const t = useWorld();

  test('is waiting once its turn ends, though a command that it left in the background runs on', async () => {
    const { id } = await t.shell.spawn('claude', 'background: sleep 600');
    await t.shell.reaches(id, { state: 'waiting', reason: null, detail: '1 shell still running' });
    assert.match((await t.shell.run('vstat', ['--follow'])).out, /Nobody else is working/);
  });

  test('tells a question from a permission', async () => {
    const { id } = await t.shell.spawn('claude', 'question: Which colour?');
    await t.shell.reaches(id, { state: 'asking', reason: 'question' });
  });
});
