import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../../extension/protocol/variables';
import { followChat } from '../support/chat';
import { SETTINGS } from '../support/conformance';
import { writeFile } from '../support/files';
import { addOtherAgents } from '../support/otherAgents';
import { writeProgram } from '../support/programs';
import { isWindows, posixTest } from '../support/system';
import { eventually, until } from '../support/until';
import { root, useWorld } from '../support/world';

suite('agents of several kinds', () => {
  const t = useWorld();
  const refuses = async (running, pattern) =>
    assert.match(await running.then(({ code, err }) => `${code} ${err}`), new RegExp(`^1 [^]*${pattern.source}`));
  const start = async (agent, name, ...args) =>
    (
      await t.shell.json('vspawn', [
        '--yes',
        '--agent',
        agent,
        '--name',
        name,
        '--wait',
        '--timeout',
        '90',
        ...args,
        'hello',
      ])
    ).session;
  setup(async () => {
    addOtherAgents(t.world);
    await t.world.configure(SETTINGS);
  });

  test('a chain of Claude Code, Codex, OpenCode and Pi passes a message along, and the answer comes back', async () => {
    const { world, shell } = t;
    const chain = ['claude', 'codex', 'opencode', 'pi'];
    world.configureAgents({ claudeAllows: ['Bash(vtell:*)'] });
    for (const agent of chain) await start(agent, `the ${agent}`);
    world.model.follow(({ prompt }) => {
      const [, next, rest] = /^pass to (\w+) ?(.*)/.exec(prompt) ?? [];
      return next && `run: vtell 'the ${next}' --wait '${rest ? `pass to ${rest}` : 'say: the secret is 42'}'`;
    });
    const { reply } = await shell.json('vtell', ['the claude', '--wait', `pass to ${chain.slice(1).join(' ')}`]);
    assert.match(reply, /^(Tool said: [^]*){3}the secret is 42/);
    const senderOf = async (agent) =>
      (await shell.json('vrefer', [`the ${agent}`])).messages.findLast(({ from }) => from).from.agent;
    assert.deepEqual(await Promise.all(chain.map(senderOf)), [null, 'claude', 'codex', 'opencode']);
  });

  test('a model, effort or mode that an agent lacks is refused before anything exists', async () => {
    const { shell } = t;
    const spawn = (agent, ...args) => shell.run('vspawn', ['--yes', '--agent', agent, ...args, 'hello']);
    for (const agent of ['opencode', 'pi', 'omp', 'grok'])
      await refuses(spawn(agent, '--model', 'nonesuch'), /has no model "nonesuch". Choose one of: .*m2/);
    for (const agent of ['opencode', 'pi', 'omp', 'copilot', 'grok', 'kiro'])
      await refuses(spawn(agent, '--effort', 'heroic'), /has no effort "heroic"/);
    await refuses(spawn('nobody'), /cannot start an agent called "nobody".*kiro, mine/);
    await refuses(spawn('mine', '--view', 'terminal'), /only in the chat view/);
    await refuses(spawn('kiro', '--plan-execute'), /Kiro can take part in a workflow only in the chat view/);
    assert.equal((await shell.json('vstat')).sessions.length, 1);
  });

  test("a terminal that tells us nothing gets its task, is unknown with the reason, and refuses messages: Kiro's, and that of a Grok with the user's own options", async () => {
    const { world, shell } = t;
    await world.configure({ agents: { grok: { args: ['--no-plan'] } } });
    for (const agent of ['kiro', 'grok']) {
      const { id } = await shell.spawn(agent, `--a task for ${agent}`);
      await until('the task', () => world.model.requests.some(({ prompt }) => prompt === `--a task for ${agent}`));
      assert.match(
        (await shell.reaches(id, { state: 'unknown', reason: 'no-signal', queued: 0 })).detail,
        /tells us nothing/,
      );
      await refuses(shell.run('vtell', [id, 'hi']), /no safe way in/);
      await world.velaJson(['sessions', 'stop', id]);
      await refuses(shell.run('vtell', [id, 'hi']), /no safe way in/);
      await shell.reaches(id, { live: false });
    }
  });

  test("Kiro's terminal is bound by the lock that it holds, beside another in the same folder, and resumes", async () => {
    const { world, shell } = t;
    const [first, second] = await Promise.all(['one', 'two'].map((task) => shell.spawn('kiro', task)));
    assert.deepEqual([await shell.answer(first.id), await shell.answer(second.id)], ['Reply: one', 'Reply: two']);
    assert.equal((await shell.json('vsearch', ['"Reply: one"'])).results[0].session.id, first.id);
    const { conversationId } = await shell.status(first.id);
    await world.velaJson(['sessions', 'stop', first.id]);
    const terminal = world.terminal(['continue', first.id]);
    await terminal.shows('Kiro has 2 messages');
    terminal.type('/chat new\rafresh\r');
    await shell.answer(first.id, /afresh/);
    assert.notEqual((await shell.status(first.id)).conversationId, conversationId);
    assert.equal(await shell.answer(second.id), 'Reply: two');
  });

  test('doctor shows each route, and a version that we do not know is unknown with a reason', async () => {
    const { world, shell } = t;
    const source = "process.argv[2] === '--version' ? console.log('0.9.0') : process.stdin.resume();";
    const old = writeProgram(join(world.folder, 'old-pi'), source);
    await world.configure({ agents: { ...SETTINGS.agents, pi: { executable: old } } });
    const { id } = await shell.spawn('pi', 'hello');
    const { agents } = await world.velaJson(['doctor']);
    assert.deepEqual(
      agents.map(({ name, version, state, delivery }) => [name, version, state, delivery].join(' | ')),
      [
        'claude | 2.1.358 | its program status reports | its inbox socket',
        'codex | 0.177.4 | its program status reports | its app-server',
        'opencode | 1.19.5 | our plugin | our plugin',
        'pi | 0.9.0 |  | our plugin',
        'omp | 18.2.3 | our plugin | our plugin',
        'copilot | 1.0.102 | our plugin | our plugin',
        isWindows ? 'grok | 1.0.41 |  | ' : 'grok | 1.0.41 | its leader | its leader',
        'kiro | 2.16.0 |  | ',
        'mine |  |  | ',
      ],
    );
    assert.deepEqual(
      [agents[3].reading, /may show as unknown/.test(agents[3].problem)],
      [join(world.home, '.pi/agent'), true],
    );
    assert.match(
      (await shell.reaches(id, { state: 'unknown', reason: 'no-signal', queued: 1 })).detail,
      /version other than \^1\.11/,
    );
  });

  for (const agent of ['pi', 'opencode', 'copilot', 'grok'])
    (agent === 'grok' ? posixTest : test)(
      `what a person types is followed, also into a new conversation, and a message leaves their draft alone: ${agent}`,
      async () => {
        const { world, shell } = t;
        const { id, conversationId } = await start(agent, 'typed into');
        const terminal = world.terminal(['continue', id]);
        await terminal.shows('Reply: hello');
        await terminal.say('/new');
        await until('an empty screen', () => !terminal.text().includes('Reply: hello'));
        await terminal.say('hold: typed');
        await shell.reaches(id, { state: 'working' });
        world.model.release('typed');
        await shell.answer(id, /Released typed/);
        assert.notEqual((await shell.reaches(id, { state: 'waiting' })).conversationId, conversationId);
        terminal.type('half a draft');
        await terminal.shows('half a draft');
        assert.equal((await shell.json('vtell', [id, '--wait', 'a report'])).reply, 'Reply: a report');
        await terminal.shows('Reply: a report');
        await terminal.shows('half a draft');
      },
    );

  for (const agent of ['pi', 'omp', 'opencode', 'copilot'])
    test(`a reminder rides with a typed prompt or the running turn, and is no message of the user's: ${agent}`, async () => {
      const { world, shell } = t;
      await world.configure({ agents: { ...SETTINGS.agents, omp: {} } });
      const { id } = await start(agent, 'reminded');
      const note = (job, text) => world.toRunner(id, { type: 'note', id: job, text });
      const heard = (text) => world.model.requests.filter(({ body }) => JSON.stringify(body).includes(text));
      const terminal = world.terminal(['continue', id]);
      await terminal.shows('Reply: hello');
      const gate = await world.shell('Gate');
      await gate.run('vrun', ['-t', '0', 'closed', 'sleep', '600']);
      await note('a', 'first kettle');
      await note('b', 'withdrawn kettle');
      await note('b', null);
      await terminal.say('run: vstat Gate --follow');
      await until('the call', () => heard('first kettle').length > 0);
      await note('a', 'second kettle');
      await gate.run('vrun', ['--kill', 'closed']);
      await shell.answer(id, /Tool said/);
      assert.deepEqual([heard('withdrawn kettle'), heard('second kettle').length], [[], 1]);
      const said = (await shell.json('vrefer', [id])).messages.filter(({ role }) => role === 'user');
      assert.deepEqual(
        said.map(({ text }) => text),
        ['hello', 'run: vstat Gate --follow'],
      );
    });

  test('an agent whose terminal tells us nothing is scheduled in a chat', async () => {
    const { world, shell } = t;
    const adding = ['schedule', 'add', '@yearly', 'hello', '--agent'];
    await refuses(world.vela([...adding, 'kiro', '--view', 'terminal']), /Kiro can be scheduled only in the chat view/);
    for (const agent of ['kiro', 'mine']) {
      const { schedule } = await world.velaJson([...adding, agent]);
      const { session } = await world.velaJson(['schedule', 'run', schedule.id]);
      await shell.reaches(session.id, { view: 'chat', state: 'waiting', queued: 0 });
    }
  });

  test("OpenCode starts as an agent of the user's own, and its tool calls are kept over ACP", async () => {
    const { world, shell } = t;
    writeFile(join(world.home, '.config/opencode/agent/docs.md'), '---\nmode: primary\n---\nYou write of wombats.');
    const configure = (permissionMode) =>
      world.configure({ agents: { ...SETTINGS.agents, opencode: { permissionMode } } });
    await configure('dcos');
    await refuses(shell.run('vspawn', ['--yes', '--opencode', 'hello']), /no permission mode "dcos".*docs/);
    await configure('docs');
    await start('opencode', 'docs', '--view', 'chat');
    assert.ok(world.model.requests.some(({ body }) => JSON.stringify(body).includes('You write of wombats')));

    const { id } = await start('mine', 'mine');
    await shell.json('vtell', [id, '--wait', 'run: echo "$((40 + 2))"']);
    await shell.answer(id, /Tool said/);
    const call = (await shell.json('vrefer', [id, '--tools'])).messages.find(({ role }) => role === 'tool');
    assert.match(`${call.input} => ${call.result}`, /40 \+ 2[^]* => 42/);
  });

  posixTest("what Grok's client loses on the way to its leader is sent again, and arrives once", async () => {
    const { world, shell } = t;
    const log = join(world.folder, 'lost');
    const lossy = [process.execPath, join(root, 'test/support/lossyGrok.mjs'), log].map((word) => shellQuote(word));
    const executable = writeFile(join(world.agents, 'lossy'), `#!/bin/sh\nexec ${lossy.join(' ')} "$@"\n`, 0o755);
    await world.configure({ agents: { grok: { executable } } });
    const { id } = await start('grok', 'lossy', '--model', 'm2');
    await shell.json('vtell', [id, 'hold: first']);
    await until('the held turn', () => world.model.isHolding('first'));
    assert.equal((await shell.json('vtell', [id, '--steer', 'turn left'])).receipt, 'steered');
    world.model.release('first');
    await shell.answer(id, /Reply: turn left/);
    await shell.reaches(id, { state: 'waiting' });
    await shell.json('vtell', [id, 'hold: second']);
    await until('the held turn', () => world.model.isHolding('second'));
    await world.toRunner(id, { type: 'interrupt' });
    await shell.reaches(id, { state: 'waiting', reason: 'interrupted' });

    assert.deepEqual(readFileSync(log, 'utf8').trim().split('\n'), [
      ...['initialize', '_x.ai/sessions/list', 'session/load', 'session/set_config_option', 'session/prompt'],
      ...['_x.ai/interject', 'session/cancel'],
    ]);
    await eventually(async () =>
      assert.deepEqual(
        (await shell.json('vrefer', [id])).messages.filter(({ role }) => role === 'user').map(({ text }) => text),
        ['hello', 'hold: first', 'turn left', 'hold: second'],
      ),
    );
  });

  test("a chat's pickers and /btw work over RPC and ACP, and an erased chat leaves no transcript of ours", async () => {
    const { world, shell } = t;
    for (const agent of ['pi', 'mine']) {
      const { id } = await start(agent, agent, '--view', 'chat');
      const chat = await followChat(world, id);
      chat.act({ type: 'choose', picker: 'model', option: 'mock/m2' });
      await until('the choice', () => chat.view.state.model.current === 'mock/m2');
      await shell.json('vtell', [id, '--wait', 'think: pondering']);
      assert.equal(world.model.requests.at(-1).body.model, 'm2');
      await chat.item({ kind: 'reasoning', text: 'pondering', status: 'done' });
      chat.act({ type: 'aside', question: 'What came first?' });
      await chat.item({ kind: 'aside', status: 'done', text: /^Answer to "What came first\?"/ });
      await world.velaJson(['sessions', 'delete', id]);
      if (agent === 'mine') assert.match(readFileSync(world.paths.transcript(id), 'utf8'), /Thought it over/);
      await world.velaJson(['sessions', 'erase', id]);
      await until('the transcript to go', () => !existsSync(world.paths.transcript(id)));
    }
  });
});
