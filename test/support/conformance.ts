import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { withVariable } from '../../extension/platform/processes';
import { followChat } from './chat';
import { writeFile } from './files';
import { addOtherAgents, CONFIGURATION } from './otherAgents';
import { isWindows, posixSuite, whileHeld } from './system';
import { eventually, until } from './until';
import { AGENT_SETTINGS, useWorld } from './world';

/** `mine` is the real OpenCode, as an ACP agent of the user's own. */
export const SETTINGS = {
  agents: { ...AGENT_SETTINGS, omp: { permissionMode: 'always-ask' }, mine: { executable: 'opencode', acp: ['acp'] } },
};

const TASK = `--First @line, "quoted" $HOME \`ticks\`\n\n  Привет 你好 wombat\n${Array.from({ length: 1500 }, (_, line) => `line ${line} of a long task`).join('\n')}`;

interface Traits {
  /** What it must refuse. */
  lacks?: ('steer' | 'fork' | 'ask')[];
  model?: string;
  effort?: string;
  approveKey?: string | RegExp;
  /** Its user's hooks are tested elsewhere, or it has none. */
  hasNoOwnHook?: boolean;
  define?: typeof posixSuite;
}

/** All that makes a session first-class, in one conversation, since an agent takes seconds to start. */
export function conforms(
  agent: string,
  view: 'terminal' | 'chat',
  { lacks = [], model, effort, approveKey = '\r', hasNoOwnHook, define = suite }: Traits = {},
) {
  define(`${agent} in its ${view}`, () => {
    const t = useWorld('all');
    let id, chat, terminal, configuration;
    const configured = () =>
      CONFIGURATION.map((file) => join(t.world.home, file)).map((path) =>
        existsSync(path) ? readFileSync(path, 'utf8') : '',
      );
    const tell = (...args) => t.shell.json('vtell', [id, ...args]);
    const asked = (text) => t.world.model.requests.findIndex(({ prompt }) => prompt.includes(text));
    const holding = (gate) => until(`the model to hold ${gate}`, () => t.world.model.isHolding(gate));
    const idle = () => t.shell.reaches(id, { state: 'waiting', queued: 0 });
    const refuses = async (running, pattern) =>
      assert.match(await running.then(({ code, err }) => `${code} ${err}`), new RegExp(`^1 .*${pattern}`));

    suiteSetup(async () => {
      addOtherAgents(t.world);
      await t.world.configure(SETTINGS);
      configuration = configured();
    });

    test('gets its first message intact, with the chosen model and effort', async () => {
      const choices = [...(model ? ['--model', model] : []), ...(effort ? ['--effort', effort] : [])];
      const options = ['--yes', '--agent', agent, '--view', view, '--name', 'subject', '--wait', '--timeout', '90'];
      // On Windows it is too long for an argument.
      const [task, input] = isWindows ? [['-'], TASK] : [['--', TASK], ''];
      const { session, reply } = await t.shell.json('vspawn', [...options, ...choices, ...task], { input });
      id = session.id;
      const [{ prompt, body }] = t.world.model.requests;
      assert.equal(prompt.trim(), TASK);
      assert.equal(reply.trim(), `Reply: ${TASK}`);
      if (model) assert.equal(body.model, model.split('/').at(-1));
      if (effort) assert.equal(body.reasoning_effort, effort);
      await idle();
      if (view === 'chat') chat = await followChat(t.world, id);
      else await (terminal = t.world.terminal(['continue', id])).shows('1499');
    });

    test(`works, queues a message for the end of the turn, and ${lacks.includes('steer') ? 'refuses to be' : 'is'} steered`, async () => {
      const { world, shell } = t;
      assert.equal((await tell('hold: turn')).receipt, 'sent');
      await holding('turn');
      await shell.reaches(id, { state: 'working', reason: null });
      assert.equal((await tell('the queued one')).receipt, 'queued');
      const steering = shell.run('vtell', [id, '--json', '--steer', 'the steering one']);
      if (lacks.includes('steer'))
        await refuses(
          steering.then((result) => ({ ...result, err: result.err.split('\n')[1] })),
          'cannot be steered',
        );
      // Most agents own to a steer only once the model has answered, so there is nothing else to wait for.
      else
        await Promise.race([
          steering,
          until(
            'the hand-over',
            async () => (await world.call('mail.list', { session: id })).messages[1]?.state === 'handing',
            5000,
          ).then(
            () => sleep(700),
            () => undefined,
          ),
        ]);
      world.model.release('turn');
      await shell.answer(id, /Reply: the queued one/);
      await idle();
      if (lacks.includes('steer')) return;
      // With no tool call to follow, Claude Code makes a turn of it.
      assert.equal(JSON.parse((await steering).out).receipt, agent === 'claude' ? 'sent' : 'steered');
      assert.ok(asked('the steering one') > 0 && asked('the steering one') < asked('the queued one'));
    });

    test('is reminded of a job with its next turn, and the reminder stays out of the conversation', async () => {
      const { world, shell } = t;
      await world.toRunner(id, { type: 'note', id: 'job', text: 'The kettle is still on.' });
      await shell.json('vtell', [id, '--wait', 'after the note']);
      assert.ok(world.model.requests.some(({ body }) => JSON.stringify(body).includes('The kettle')));
      await shell.answer(id, /after the note/);
      const said = (await shell.json('vrefer', [id])).messages.filter(({ role }) => role === 'user');
      assert.deepEqual([said.at(-1).text, said.at(-1).from.id], ['after the note', shell.id]);
      await idle();
    });

    test('is asking until a person approves, and no message answers for them', async () => {
      const { world, shell } = t;
      const file = writeFile(join(world.project, 'doomed'), '');
      await tell('approve: rm doomed');
      await shell.reaches(id, { state: 'asking', reason: 'permission' });
      assert.deepEqual([(await tell('yes')).receipt, existsSync(file)], ['blocked', true]);
      if (chat) assert.match(JSON.stringify(await chat.answer((await chat.card()).choices[0].id)), /rm doomed/);
      else {
        // Grok's dialog does not always have the same choices, so its key is read from the screen.
        const key =
          typeof approveKey === 'string'
            ? approveKey
            : await until('the dialog', () => approveKey.exec(terminal.text())?.[1]);
        await terminal.pressUntil(key, 'the command to run', () => !existsSync(file));
      }
      await shell.answer(id, /Reply: yes/);
      await idle();
      assert.ok(!existsSync(file));
      if (chat) await chat.item({ kind: 'tool', title: /rm doomed/, status: 'done' });
    });

    test('tells an interrupt and an API error from the end of a turn', async () => {
      const { world, shell } = t;
      await tell('hold: interrupted');
      await holding('interrupted');
      await shell.reaches(id, { state: 'working' });
      await terminal?.shows(whileHeld(agent, 'interrupted'));
      await world.toRunner(id, { type: 'interrupt' });
      await shell.reaches(id, { state: 'waiting', reason: 'interrupted' });
      await tell('fail: now');
      assert.match((await shell.reaches(id, { state: 'waiting', reason: 'api-error' })).detail, /scripted failure/);
    });

    test('stops with no orphan, and a message resumes the same conversation', async () => {
      const { world, shell } = t;
      const { conversationId, pid: agentPid } = await shell.status(id);
      const tree = new Set([agentPid]);
      const before = await world.processes();
      for (const member of tree) for (const { pid, parentPid } of before) if (parentPid === member) tree.add(pid);
      await world.velaJson(['sessions', 'stop', id]);
      await eventually(async () => {
        const left = await world.processes();
        const marked = await withVariable(left, `VELA_SESSION=${id}`);
        assert.deepEqual([...marked, ...left.filter(({ pid }) => tree.has(pid))], []);
      });
      const once = ['--message-id', 'msg-00000000-0000-4000-8000-000000000001'];
      assert.equal((await tell('--wait', '--timeout', '90', ...once, 'after the stop')).reply, 'Reply: after the stop');
      assert.match(JSON.stringify(world.model.requests.at(-1).body), /Reply: the queued one/);
      await shell.reaches(id, { state: 'waiting', reason: null, conversationId });
    });

    test("is read and searched, and its user's configuration and hooks are as they were", async () => {
      const { world, shell } = t;
      await shell.answer(id, /Reply: after the stop/);
      const said = (await shell.json('vrefer', [id])).messages.filter(({ role }) => role === 'user');
      const steered = lacks.includes('steer') ? [] : ['the steering one'];
      const told = [
        'hold: turn',
        ...steered,
        'the queued one',
        'after the note',
        'approve: rm doomed',
        'yes',
        'hold: interrupted',
        'fail: now',
        'after the stop',
      ];
      assert.deepEqual(
        said.map(({ text, from }) => [text.trim(), from?.id]),
        [[TASK, undefined], ...told.map((text) => [text, shell.id])],
      );
      assert.deepEqual(
        (await shell.json('vsearch', ['wombat', 'привет'])).results.map(({ session }) => session.id),
        [id],
      );
      for (const [at, text] of configured().entries()) {
        // An agent may add notes of its own, such as which tips it has shown.
        assert.ok(text.startsWith(configuration[at]), text);
        assert.doesNotMatch(text.slice(configuration[at].length), /vela|hook|plugin|skill|mcp|experimental|model\b/i);
      }
      assert.equal(existsSync(join(world.home, 'own-hook-ran')), !hasNoOwnHook);
    });

    test(lacks.includes('fork') ? 'refuses to be forked' : 'is forked', async () => {
      const { world, shell } = t;
      await world.velaJson(['sessions', 'stop', id]);
      if (lacks.includes('fork')) return refuses(world.vela(['sessions', 'fork', id]), 'cannot fork');
      const { session } = await world.velaJson(['sessions', 'fork', id]);
      assert.equal(
        (await shell.json('vtell', [session.id, '--wait', '--timeout', '90', 'in the fork'])).reply,
        'Reply: in the fork',
      );
      assert.match(JSON.stringify(world.model.requests.at(-1).body), /Reply: after the stop/);
      await shell.answer(session.id, /in the fork/);
      assert.doesNotMatch((await shell.run('vrefer', [id])).out, /in the fork/);
      await world.velaJson(['sessions', 'stop', session.id]);
    });

    // The view makes no difference to it.
    if (view === 'chat')
      test(
        lacks.includes('ask')
          ? 'refuses to answer a question'
          : 'answers a question with no tools, and leaves no trace',
        async () => {
          const { world, shell } = t;
          const asking = shell.run('vrefer', [id, '--ask', 'What was said?', '--with', agent]);
          if (lacks.includes('ask')) return refuses(asking, 'cannot answer a question without tools');
          const { out, err } = await asking;
          assert.match(out, /^Answer to "What was said\?" from messages 0 to \d+\n$/, err);
          if (agent !== 'codex') assert.deepEqual(world.model.requests.at(-1).body.tools ?? [], []);
          const homes = ['.claude', '.codex', '.local/share', '.pi', '.omp', '.copilot', '.grok'].map((name) =>
            join(world.home, name),
          );
          assert.equal((await shell.run('grep', ['-rlsD', 'skip', 'What was said', ...homes])).out, '');
        },
      );
  });
}
