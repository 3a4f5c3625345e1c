import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { followChat } from '../support/chat';
import { writeFile } from '../support/files';
import { includesProgram, isWindows, slashed } from '../support/system';
import { eventually, until } from '../support/until';
import { killIfAlive, useWorld } from '../support/world';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

for (const agent of ['claude', 'codex'])
  suite(`a chat with ${agent}`, () => {
    const t = useWorld('all');
    async function start(task = 'hello there') {
      const { id } = await t.shell.spawn(agent, task, ['--view', 'chat']);
      const chat = await followChat(t.world, id);
      await t.shell.reaches(id, { state: 'waiting', queued: 0 });
      return { id, chat };
    }
    const said = async (id) => (await t.shell.json('vrefer', [id])).messages.map(({ text }) => text);
    teardown(async () => {
      for (const { id, live, agent } of (await t.shell.json('vstat')).sessions)
        if (live && agent) await t.world.vela(['sessions', 'stop', id]);
    });

    test('streams, reasons, shows images to the model, and tells an interrupt from errors', async () => {
      const { id, chat } = await start();
      await chat.item({ kind: 'user', text: 'hello there' });
      await chat.item({ kind: 'assistant', text: 'Reply: hello there', status: 'done' });
      await until('the context meter', () => chat.view.state.context.used > 0 && chat.view.state.context.size > 1000);
      await chat.send('think: Let me see');
      await chat.item({ kind: 'reasoning', text: 'Let me see', status: 'done' });
      await chat.send('What is this?', { images: [{ mediaType: 'image/png', data: PIXEL }] });
      await chat.item({ kind: 'user', images: 1 });
      await until('the image', () => /"(input_)?image"/.test(JSON.stringify(t.world.model.requests.at(-1).body)));

      await chat.send('hold: chat');
      await chat.item({ text: /^Holding chat/, status: 'running' });
      await t.shell.reaches(id, { state: 'working' });
      chat.act({ type: 'interrupt' });
      await t.shell.reaches(id, { state: 'waiting', reason: 'interrupted' });
      await chat.item({ text: /^Holding chat/, status: 'done' });
      await chat.send('fail:');
      await t.shell.reaches(id, { state: 'waiting', reason: 'api-error' });
      await chat.item({ kind: 'notice', isProblem: true, text: /scripted failure/ });
      await chat.send('limit:');
      await t.shell.reaches(id, { state: 'waiting', reason: 'usage-limit' });
    });

    test('a permission outlives the server, and is denied, allowed or withdrawn', async () => {
      const { id, chat } = await start();
      const file = slashed(join(t.world.home, `${agent}-made`));
      await chat.send(`approve: touch ${file}`);
      await t.shell.reaches(id, { state: 'asking', reason: 'permission' });
      process.kill(await t.world.serverPid(), 'SIGKILL');
      await t.shell.reaches(id, { state: 'asking', reason: 'permission' });
      const mirror = await followChat(t.world, id);
      assert.equal((await mirror.answer('deny')).body, `touch ${file}`);
      await chat.item({ kind: 'tool', status: 'failed' });
      await t.shell.reaches(id, { state: 'waiting' });

      await chat.send(`approve: touch ${file}`);
      await chat.card();
      chat.act({ type: 'interrupt' });
      await t.shell.reaches(id, { state: 'waiting', reason: 'interrupted' });
      assert.deepEqual([chat.view.state.cards, existsSync(file)], [[], false]);

      await chat.send(`approve: touch ${file}`);
      await chat.answer('allow');
      await chat.item({ kind: 'tool', status: 'done', input: `touch ${file}` });
      assert.ok(existsSync(file));
    });

    test('an edit is a diff, live and stored; a question and a plan are answered', async () => {
      const { id, chat } = await start();
      const file = writeFile(join(t.world.project, `${agent}.txt`), 'old\n');
      if (agent === 'claude') await chat.send(`read: ${file}`);
      await chat.send(`edit: ${file}`);
      if (agent === 'claude') assert.equal((await chat.answer('allow')).body, `${file}\n@@\n-old\n+new`);
      const { input } = await chat.item({ kind: 'tool', status: 'done', input: /\n@@.*\n-old\n\+new$/ });
      assert.equal(readFileSync(file, 'utf8'), 'new\n');
      await eventually(async () =>
        assert.ok((await t.shell.json('vrefer', [id, '--tools'])).messages.some((each) => each.input === input)),
      );

      await t.shell.reaches(id, { state: 'waiting' });
      chat.act({ type: 'choose', picker: 'permissionMode', option: 'plan' });
      await until('plan mode', () => chat.view.state.permissionMode.current === 'plan');
      await chat.send('question: Which colour?');
      const [question] = (await chat.card()).questions;
      assert.deepEqual([question.text, question.options.map(({ label }) => label)], ['Which colour?', ['Red', 'Blue']]);
      await t.shell.reaches(id, { state: 'asking', reason: 'question' });
      await chat.answer('submit', { answers: { [question.id]: ['Blue'] } });
      await chat.item({ kind: 'assistant', text: /^Tool said:.*Blue/s });

      await chat.send('plan: 1. Paint it');
      const plan = await chat.card();
      assert.deepEqual([plan.kind, plan.body], ['plan', agent === 'claude' ? '1. Paint it' : '']);
      await chat.answer(plan.choices[0].id);
      await until('plan mode to end', () => chat.view.state.permissionMode.current !== 'plan');
      await chat.item({
        kind: 'assistant',
        text: agent === 'claude' ? /^Tool said:.*approved/s : 'Reply: Carry out the plan.',
      });
    });

    test('the model and effort that were picked are used, also after a resume and in a fork', async () => {
      const { id, chat } = await start();
      const { model } = chat.view.state;
      const option = agent === 'claude' ? 'sonnet' : model.options.find((each) => each.id !== model.current).id;
      chat.act({ type: 'choose', picker: 'model', option });
      await until('the model', () => chat.view.state.model.current === option);
      chat.act({ type: 'choose', picker: 'effort', option: 'high' });
      await until('the effort', () => chat.view.state.effort.current === 'high');
      async function checkUsed(session) {
        await t.shell.json('vtell', [session, '--wait', 'which model?']);
        const { body } = t.world.model.requests.at(-1);
        assert.ok(body.model.includes(option), body.model);
        assert.equal((body.output_config ?? body.reasoning).effort, 'high');
        assert.ok(JSON.stringify(body).includes('Reply: hello there'));
      }
      await checkUsed(id);
      await t.world.velaJson(['sessions', 'stop', id]);
      await checkUsed(id);
      assert.equal((await followChat(t.world, id)).view.from, 4);
      const { session } = await t.world.velaJson(['sessions', 'fork', id]);
      assert.equal(session.view, 'chat');
      await checkUsed(session.id);
    });

    test('/btw and !! stay out of the history, and ! waits for the end of the turn', async () => {
      const { id, chat } = await start();
      await chat.send('hold: busy');
      await chat.item({ text: /^Holding busy/ });
      chat.act({ type: 'aside', question: 'a side question' });
      await chat.item({ kind: 'aside', status: 'done', text: /a side question/ });
      assert.ok(JSON.stringify(t.world.model.requests.at(-1).body).includes('Reply: hello there'));
      chat.act({ type: 'shell', command: 'echo private', isShared: false });
      chat.act({ type: 'shell', command: `node -p "'sha' + 'red'"; exit 3`, isShared: true });
      chat.act({ type: 'shell', command: 'sleep 600', isShared: false });
      await chat.item({ kind: 'shell', text: isWindows ? /^private\r?\n$/ : 'private\n', exitCode: 0 });
      await t.shell.reaches(id, { state: 'working', queued: 1 });
      chat.act({ type: 'control', item: (await chat.item({ command: 'sleep 600' })).id, control: 'stop' });
      await chat.item({ command: 'sleep 600', exitCode: isWindows ? 1 : 143 });
      t.world.model.release('busy');
      await t.shell.answer(id, /code 3 after .*, and printed:\nshared/);
      assert.doesNotMatch((await said(id)).join('\n'), /side question|private/);
      assert.doesNotMatch(JSON.stringify(t.world.model.requests.at(-1).body), /a side question|echo private/);
    });

    test('a running command is stopped or, where the agent can, moved to the background', async () => {
      const { id, chat } = await start();
      await chat.send(`run: sleep${isWindows ? '.exe' : ''} 600`);
      if (agent === 'claude')
        await until('the command', async () =>
          chat.view.state.cards[0]
            ? chat.answer('allow')
            : [...chat.view.items.values()].some(({ controls }) => controls?.length),
        );
      const tool = await chat.item({ controls: agent === 'claude' ? ['background', 'stop'] : ['stop'] });
      if (agent === 'claude') {
        chat.act({ type: 'control', item: tool.id, control: 'background' });
        await t.shell.reaches(id, { state: 'waiting' });
        await chat.item({ id: tool.id, controls: ['stop'] });
      }
      const isRunning = async () => includesProgram(await t.world.processes(), 'sleep');
      await until('it to run', isRunning);
      chat.act({ type: 'control', item: tool.id, control: 'stop' });
      await until('it to end', async () => !(await isRunning()));
      await chat.item({ id: tool.id, controls: [] });
    });

    test('it moves between the views on one conversation, but not in the middle of a turn', async () => {
      const { id, chat } = await start();
      await chat.send('hold: switch');
      await t.shell.reaches(id, { state: 'working' });
      assert.match((await t.world.vela(['sessions', 'view', id, 'terminal'])).err, /middle of a turn/);
      t.world.model.release('switch');
      const { conversationId } = await t.shell.reaches(id, { state: 'waiting' });
      await t.world.velaJson(['sessions', 'view', id, 'terminal']);
      const terminal = t.world.terminal(['continue', id]);
      await terminal.shows('Released switch');
      await t.shell.reaches(id, { state: 'waiting', view: 'terminal', conversationId });
      await terminal.say('typed in the terminal');
      await t.shell.answer(id, /typed in the terminal/);
      await t.shell.reaches(id, { state: 'waiting' });
      await t.world.velaJson(['sessions', 'view', id, 'chat']);
      const { reply } = await t.shell.json('vtell', [id, '--wait', 'run: vstat']);
      assert.match(reply, /\(you\)/);
      await t.shell.reaches(id, { view: 'chat', conversationId });
      assert.ok(JSON.stringify(t.world.model.requests.at(-1).body).includes('typed in the terminal'));
    });

    test('vela continue mirrors it, answers its cards, and takes over when its driver has died', async () => {
      const { id } = await start();
      let terminal = t.world.terminal(['continue', id]);
      await terminal.shows('Reply: hello there');
      terminal.type('\x1b[200~a wrong\rpaste\x1b[201~\x03\x1b[200~two\rlines\x1b[201~\r');
      await terminal.shows('Reply: two\nlines');
      await until('a notification', () => terminal.raw().includes('\x1b]9;“hello there” has finished.\x07'));
      terminal.type(`approve: touch ${slashed(join(t.world.home, 'by-cli'))}; node -p "'app' + 'roved'"\r`);
      await terminal.shows('1. Allow');
      terminal.type('1 more thing\r');
      await t.shell.reaches(id, { state: 'asking', queued: 1 });
      terminal.type('1\r');
      await terminal.shows(/approved[^]*Reply: 1 more thing/);
      await t.shell.answer(id, /1 more thing/);

      const { pid } = await t.shell.reaches(id, { state: 'waiting' });
      killIfAlive((await t.world.processes()).find((each) => each.pid === pid).parentPid);
      assert.equal(await terminal.exited(), 1);
      await t.shell.reaches(id, { live: false, reason: 'lost' });
      terminal = t.world.terminal(['continue', id]);
      await terminal.shows('Reply: 1 more thing');
      terminal.type('still there?\r');
      await terminal.shows('Reply: still there?');
      terminal.type('\x1c');
      assert.equal(await terminal.exited(), 0);
      await t.shell.reaches(id, { live: true });
    });

    test('a folder that nobody has trusted gets no trust from us', async () => {
      const folder = join(t.world.home, 'downloaded');
      mkdirSync(folder);
      const configuration = () => readFileSync(join(t.world.home, '.codex', 'config.toml'), 'utf8');
      const { code, out, err } = await t.shell.run('vspawn', [
        '--json',
        '--yes',
        `--${agent}`,
        '--view',
        'chat',
        '--cwd',
        folder,
        '--wait',
        'hi there',
      ]);
      if (agent === 'claude') return assert.deepEqual([code, /is not trusted/.test(err)], [1, true]);
      const { view } = await followChat(t.world, JSON.parse(out).session.id);
      assert.deepEqual([view.state.permissionMode.current, configuration().includes(folder)], ['read-only', false]);
    });
  });
