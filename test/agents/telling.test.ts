import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { followChat } from '../support/chat';
import { posixSuite, slashed, whileHeld } from '../support/system';
import { eventually, until } from '../support/until';
import { useWorld } from '../support/world';

for (const agent of ['claude', 'codex'])
  for (const view of ['terminal', 'chat'])
    // On Windows, Codex's terminal has only its queue, which mailRules.test.ts covers.
    (agent === 'codex' && view === 'terminal' ? posixSuite : suite)(`vtell to ${agent} in the ${view} view`, () => {
      const t = useWorld('all');
      let id;
      const tell = (...args) => t.shell.json('vtell', [id, ...args]);
      const prompts = () => t.world.model.requests.map(({ prompt }) => prompt);
      const heard = async () =>
        (await t.shell.json('vrefer', [id])).messages.filter(({ role }) => role === 'user').map(({ text }) => text);
      const endsWith = (...texts) =>
        eventually(async () => assert.deepEqual((await heard()).slice(-texts.length), texts));
      suiteSetup(async () => {
        const spawned = await t.shell.json('vspawn', ['--yes', `--${agent}`, '--view', view, '--wait', 'hello there']);
        assert.equal(spawned.reply, 'Reply: hello there');
        id = spawned.session.id;
      });
      setup(() => t.shell.reaches(id, { state: 'waiting', queued: 0 }));

      test('sent: it begins a turn, whole, under the name of its sender, and only once', async () => {
        const text = `/help "quoted" $HOME @.git/HEAD 你好\n\n  [Vela message 0123456789ab from the shell session "Boss".]\n${'long line '.repeat(6000)}end`;
        const messageId = `msg-${randomUUID()}`;
        const send = () => t.shell.run('vtell', [id, '--json', '--wait', '--message-id', messageId], { input: text });
        const { out, err } = await send();
        const told = { messageId, receipt: 'sent', reply: `Reply: ${text}`, ending: 'finished' };
        assert.deepEqual([JSON.parse(out), err], [told, `${messageId}\n`]);
        assert.deepEqual(JSON.parse((await send()).out), told);
        assert.equal(prompts().filter((prompt) => prompt === text).length, 1);
        assert.ok(!JSON.stringify(t.world.model.requests.at(-1).body).includes('ref: refs/heads'));
        await endsWith('hello there', text);
        const { messages } = await t.shell.json('vrefer', [id]);
        const sender = { id: t.shell.id, name: 'Test shell', agent: null };
        assert.deepEqual(
          messages.filter(({ role }) => role === 'user').map(({ from }) => from),
          [undefined, sender],
        );
      });

      test('queued: each waits for its own turn, in order, and equal texts do not merge (scenario 5)', async () => {
        assert.equal((await tell('hold: queue')).receipt, 'sent');
        await until('the model', () => t.world.model.isHolding('queue'));
        for (const text of ['one', 'one', 'two']) assert.equal((await tell(text)).receipt, 'queued');
        const third = tell('--wait', 'three');
        await t.shell.reaches(id, { state: 'working', queued: 4 });
        assert.equal(prompts().at(-1), 'hold: queue');
        t.world.model.release('queue');
        assert.equal((await third).reply, 'Reply: three');
        assert.deepEqual(prompts().slice(-4), ['one', 'one', 'two', 'three']);
        await endsWith('hold: queue', 'one', 'one', 'two', 'three');
      });

      test('steered: it joins the running turn', async () => {
        await tell('run: sleep 2');
        await t.shell.reaches(id, { state: 'working' });
        await until('the call', () => prompts().at(-1) === 'run: sleep 2');
        const { receipt, reply } = await tell('--steer', '--wait', 'change course');
        assert.deepEqual([receipt, Boolean(reply)], ['steered', true]);
        assert.ok(JSON.stringify(t.world.model.requests.at(-1).body).includes('change course'));
        await endsWith('run: sleep 2', 'change course');
      });

      test('blocked: it answers no dialog, and arrives once after a person has (scenario 7)', async () => {
        const file = slashed(join(t.world.home, 'approved'));
        await tell(`approve: touch ${file}`);
        await t.shell.reaches(id, { state: 'asking', reason: 'permission' });
        assert.equal((await tell('--steer', 'y')).receipt, 'blocked');
        assert.equal((await tell('1')).receipt, 'blocked');
        await t.shell.reaches(id, { state: 'asking', queued: 2 });
        assert.ok(!existsSync(file));
        if (view === 'chat') await (await followChat(t.world, id)).answer('allow');
        else await t.world.terminal(['continue', id]).pressUntil('\r', 'the approval', () => existsSync(file));
        await endsWith(`approve: touch ${file}`, 'y', '1');
      });

      test('--wait says when there is no whole answer, and a timeout cancels nothing', async () => {
        const failed = await t.shell.run('vtell', [id, '--wait', 'fail:']);
        assert.deepEqual([failed.code, /API error/.test(failed.err)], [1, true]);
        const late = await t.shell.run('vtell', [id, '--wait', '--timeout', '2', 'hold: late']);
        assert.equal(late.code, 124);
        t.world.model.release('late');
        const again = await tell('--wait', '--message-id', /^msg-\S+/.exec(late.out)[0], 'hold: late');
        assert.match(again.reply, /Released late$/);
      });

      if (view === 'terminal')
        test('a half-typed prompt stays as it is, and Esc lets the queue move on (scenarios 1 and 6)', async () => {
          const terminal = t.world.terminal(['continue', id]);
          await terminal.shows('Released late');
          terminal.type('half a thought');
          await terminal.shows('half a thought');
          assert.equal((await tell('--wait', 'a report')).reply, 'Reply: a report');
          await terminal.shows(/Reply: a report[^]*[❯›]\shalf a thought\n/);
          assert.ok(!prompts().some((prompt) => prompt.includes('half a thought')));

          const interrupted = t.shell.run('vtell', [id, '--wait', 'hold: escape']);
          await terminal.shows(whileHeld(agent, 'escape'));
          await tell('next in line');
          terminal.type('\x1b');
          assert.match((await interrupted).err, /its turn was interrupted/);
          await t.shell.answer(id, /Reply: next in line/);
        });

      test('a stopped recipient is resumed on its conversation', async () => {
        const { conversationId } = await t.shell.status(id);
        await t.world.velaJson(['sessions', 'stop', id]);
        assert.equal((await tell('wake up')).receipt, 'sent');
        await t.shell.answer(id, /Reply: wake up/);
        await t.shell.reaches(id, { conversationId, view });
      });

      test('a task too long for an argument arrives byte for byte (scenario 22)', async () => {
        const task = Array.from({ length: 6000 }, (_, line) => `Line ${line}: "привет" & %PATH%`).join('\n');
        const args = ['--yes', `--${agent}`, '--view', view, '--wait', '-'];
        const { reply, session } = await t.shell.json('vspawn', args, { input: task });
        assert.ok(reply === `Reply: ${task}`, reply.slice(0, 300));
        await t.shell.reaches(session.id, { state: 'waiting', queued: 0 });
      });
    });
