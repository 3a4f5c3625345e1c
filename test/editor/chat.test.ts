import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { ChatPanel } from '../support/chatPanel';
import { startEditor } from '../support/editor';
import { writeFile } from '../support/files';
import { eventually, until } from '../support/until';
import type { Workbench } from '../support/workbench';
import { World, type Shell } from '../support/world';

suite('the chat panel in VS Code', function () {
  let world: World, shell: Shell, editor, window: Workbench;
  let started = [];
  let count = 0;
  const inProject = (file) => join(world.project, file);
  const sentToModel = (text) => world.model.requests.some(({ body }) => JSON.stringify(body).includes(text));
  const recorded = async (id) => JSON.stringify((await shell.json('vrefer', [id, '--tools'])).messages);
  /** A command that prints, and runs until the test makes the file. */
  const waitingFor = (file) => `echo waiting; until [ -e ${file} ]; do sleep 0.1; done; echo ended`;

  /** Each test has a session of its own. */
  async function startChat(task, agent = 'claude') {
    const name = `Chat ${String(++count).padStart(2, '0')}`;
    const { id } = await shell.spawn(agent, task, ['--view', 'chat', '--name', name]);
    started.push(id);
    await world.velaJson(['sessions', 'switch', id]);
    return { id, name, chat: await ChatPanel.find(window, name) };
  }

  async function startIdleChat(agent?) {
    const session = await startChat('hello', agent);
    await session.chat.finishes('Reply: hello');
    return session;
  }

  async function stop(id) {
    await world.velaJson(['sessions', 'stop', id]);
    await shell.reaches(id, { live: false });
  }

  suiteSetup(async () => {
    world = await World.create();
    shell = await world.shell();
    const settings = { 'workbench.colorTheme': 'Default Dark Modern', 'vela.notifications.when': 'never' };
    editor = await startEditor(world, { settings });
    window = await editor.openWindow();
    await window.showSessions();
    // By now the server has the editor's settings.
    await window.row('Test shell').waitFor();
  });
  teardown(async function () {
    if (this.currentTest.state === 'failed') await window.screenshot(`failed ${this.currentTest.title.slice(0, 30)}`);
    await Promise.all([
      window.command('View: Close All Editors'),
      ...started.map((id) => world.vela(['sessions', 'stop', id])),
    ]);
    started = [];
  });
  suiteTeardown(() => world.close());

  test('a new chat takes the keyboard, sends on Enter alone, and shows Markdown, code and reasoning', async () => {
    await window.command('Vela: New Chat…');
    await window.pick('Claude Code');
    const frame = await window.webview('body:has(.welcome) #composer:focus');
    const { keyboard } = window.page;
    for (const line of ['say: **Bold** words', '```ts', 'const answer = 42;']) {
      await keyboard.insertText(line);
      await keyboard.press('Shift+Enter');
    }
    await keyboard.insertText('```');
    await frame.locator('#composer').dispatchEvent('keydown', { key: 'Enter', isComposing: true });
    assert.match(await frame.locator('#composer').inputValue(), /^say: .*\n```ts\n.*\n```$/);
    await keyboard.press('Enter');
    await frame.locator('article.assistant strong', { hasText: 'Bold' }).waitFor();
    await frame.locator('article.assistant .hljs-keyword', { hasText: 'const' }).waitFor();
    await frame.locator('[aria-live=polite]', { hasText: 'const answer' }).waitFor({ state: 'attached' });
    await frame.getByRole('meter', { name: 'Context used' }).waitFor();

    await keyboard.insertText('think: weighing it up');
    await keyboard.press('Enter');
    const reasoning = frame.locator('article.reasoning');
    await reasoning.getByRole('button', { name: 'Reasoning', expanded: false }).click();
    await reasoning.getByText('weighing it up').waitFor();
  });

  test('messages queue during a turn, can be edited and removed, and go in order', async () => {
    const { chat } = await startChat('hold: queue');
    await chat.answers('Holding queue');
    for (const text of ['first', 'unwanted', 'secnd']) await chat.send(text);
    await chat.queued('unwanted').getByRole('button', { name: 'Remove' }).click();
    await chat.queued('unwanted').waitFor({ state: 'detached' });
    await chat.queued('secnd').getByRole('button', { name: 'Edit' }).click();
    await chat.frame.getByLabel('Queued message').fill('second');
    await window.page.keyboard.press('Enter');
    await chat.queued('second').waitFor();
    await window.screenshot('chat queue');
    world.model.release('queue');
    await chat.finishes('Reply: second');
    await chat.wasTold(['hold: queue', 'first', 'second']);
    await chat.frame.locator('.queue').waitFor({ state: 'detached' });
  });

  test('Alt+Enter and Send Now steer the turn, ahead of the queue', async () => {
    const { chat } = await startChat(`approve: ${waitingFor('steered')}`);
    await chat.button('Allow').click();
    await chat.card.waitFor({ state: 'detached' });
    for (const text of ['later', 'sooner']) await chat.send(text);
    await chat.send('at once', 'Alt+Enter');
    await chat.queued('sooner').getByRole('button', { name: 'Send Now' }).click();
    const steering = chat.frame.locator('.queue').getByRole('img', { name: 'Joins the running turn' });
    await eventually(async () => assert.equal(await steering.count(), 2));
    await chat.frame.locator('.queue li.handing', { hasText: 'at once' }).waitFor();
    writeFile(inProject('steered'), '');
    await chat.finishes('Reply: later');
    const told = await chat.frame.locator('article.user .typed').allTextContents();
    assert.deepEqual(told.slice(1), ['at once', 'sooner', 'later']);
  });

  test('Esc stops the turn, and the chat goes on', async () => {
    const { id, chat } = await startChat('hold: stop');
    await chat.answers('Holding stop');
    await chat.button('Stop').waitFor();
    await chat.composer.press('Escape');
    await shell.reaches(id, { turn: 'waiting', reason: 'interrupted' });
    await chat.send('again');
    await chat.answers('Reply: again');
  });

  test('a card leaves the keyboard alone, and a command is denied with words, or allowed', async () => {
    const { id, chat } = await startChat('hold: card');
    await chat.answers('Holding card');
    await chat.send('approve: touch denied');
    await chat.composer.fill('half a thou');
    world.model.release('card');
    await chat.card.getByText('touch denied', { exact: true }).waitFor();
    await window.page.keyboard.type('ght');
    await window.page.keyboard.press('Enter');
    await chat.queued('half a thought').getByRole('button', { name: 'Remove' }).click();
    await chat.queued('half a thought').waitFor({ state: 'detached' });
    await shell.reaches(id, { turn: 'asking' });
    await window.screenshot('chat permission');

    await chat.card.getByLabel('What to do instead').fill('not that file');
    await chat.button('Deny').click();
    await chat.finishes(/Tool said:.*not that file/);
    assert.ok(!existsSync(inProject('denied')));

    await chat.send('approve: touch allowed');
    await chat.button('Allow').click();
    await until('the file', () => existsSync(inProject('allowed')));
  });

  test("an edit shows as a diff, and Ctrl+O shows full output in place of VS Code's Open File", async () => {
    const file = writeFile(inProject('notes.txt'), 'the old way\n');
    const { chat } = await startChat(`read: ${file}`);
    await chat.finishes('Tool said');
    await chat.send(`edit: ${file}`);
    await chat.card.locator('.line.added', { hasText: 'new' }).waitFor();
    await chat.card.locator('.line.removed', { hasText: 'old' }).waitFor();
    await chat.button('Allow').click();
    await eventually(() => assert.equal(readFileSync(file, 'utf8'), 'the new way\n'));
    await chat.entry('tool', 'Edit').locator('.line.added').waitFor();

    const output = chat.entry('tool', 'Read: notes.txt').locator('.output', { hasText: 'the old way' });
    await chat.composer.press('Control+o');
    await output.waitFor();
    await window.page.keyboard.press('Control+o');
    await output.waitFor({ state: 'detached' });
    await chat.entry('tool', 'Edit').getByRole('button', { name: 'Open File' }).click();
    await window.page.locator('.monaco-editor .view-line', { hasText: 'the new way' }).waitFor();
    assert.ok(!(await window.page.locator('.quick-input-widget').isVisible()));
  });

  test('b moves a running command to the background, and s stops it', async () => {
    const { chat } = await startChat(`approve: ${waitingFor('never')}`);
    await chat.button('Allow').click();
    const command = chat.entry('tool', 'Bash');
    await command.getByRole('button', { name: 'Move to Background' }).waitFor();
    await command.locator('.step-title').press('b');
    await chat.finishes(/Tool said:.*background/);
    await command.getByRole('button', { name: 'Stop Command' }).waitFor();
    await command.locator('.step-title').press('s');
    await command.getByRole('button', { name: 'Stop Command' }).waitFor({ state: 'detached' });
  });

  test("a question is answered with an option, or in the person's own words", async () => {
    const { chat } = await startChat('question: Which colour?');
    await chat.card.getByText('Which colour?').waitFor();
    assert.ok(await chat.button('Submit').isDisabled());
    await chat.card.getByRole('radio', { name: 'Blue' }).check();
    await window.screenshot('chat question');
    await chat.button('Submit').click();
    await chat.finishes(/Tool said:.*Blue/);
    await chat.send('question: Which other?');
    await chat.card.getByLabel('Your own answer').fill('Mauve');
    await window.page.keyboard.press('Enter');
    await chat.answers(/Tool said:.*Mauve/);
  });

  test('the pickers set the model, the effort and the permissions, and a plan is approved', async () => {
    const { chat } = await startIdleChat();
    for (const [picker, label] of [
      ['Model', /^Sonnet/],
      ['Effort', /^low/i],
      ['Permissions', /^Plan/],
    ]) {
      await chat.picker(picker).click();
      await chat.option(label).click();
      await chat.picker(picker).filter({ hasText: label }).waitFor();
    }
    await chat.send('plan: 1. Add **backoff**');
    await chat.card.locator('li strong', { hasText: 'backoff' }).waitFor();
    const { body } = world.model.requests.at(-1);
    assert.match(body.model, /sonnet/);
    assert.equal(body.output_config.effort, 'low');
    await window.screenshot('chat plan');
    await chat.button('Approve').click();
    await chat.answers(/Tool said:.*approved/);
    await chat.picker('Permissions').filter({ hasNotText: /^Plan/ }).waitFor();
  });

  test('pasted and dropped images reach the model, a large one scaled down', async () => {
    const { chat } = await startIdleChat();
    await chat.giveImage('paste', 40, 30);
    await chat.giveImage('drop', 6000, 300);
    const widths = () =>
      chat.frame.locator('.attachments img').evaluateAll((all: any) => all.map((each) => each.naturalWidth));
    await eventually(async () => assert.deepEqual(await widths(), [40, 2000]));
    await chat.send('look at these');
    await chat.entry('user', '2 images').waitFor();
    await eventually(() => {
      const blocks = world.model.requests.at(-1).body.messages.flatMap(({ content }) => content);
      assert.equal(blocks.filter(({ type }) => type === 'image').length, 2);
    });
    assert.deepEqual(await widths(), []);
  });

  test("files that are not ignored, and the agent's commands, are completed; ours do what they say", async () => {
    for (const file of ['src/walrus.ts', 'built/walrus.js']) writeFile(inProject(file), '');
    writeFile(inProject('.gitignore'), 'built\n');
    const { id, chat, name } = await startIdleChat();
    await chat.composer.fill('see @walr');
    await eventually(async () =>
      assert.deepEqual(await chat.frame.getByRole('option').allTextContents(), ['walrus.tssrc']),
    );
    await chat.composer.press('Enter');
    await chat.holdsDraft('see @src/walrus.ts ');

    await chat.composer.fill('/compa');
    await chat.option('/compact').waitFor();
    await chat.composer.press('Tab');
    await chat.holdsDraft('/compact ');

    await chat.send('/new-session');
    await window.webview('body:has(.welcome) #composer:focus');
    const again = await ChatPanel.fromTab(window, name);
    await again.send('/sessions');
    await window.page.locator('.sidebar .monaco-list:focus').waitFor();
    await stop(id);
    await again.send('/resume');
    await window.pickSession(name);
    await again.picker('Model').waitFor();
    await again.wasTold(['hello']);
  });

  test('/btw and !! stay out of the conversation, and the output of ! waits for the end of the turn', async () => {
    const { id, chat } = await startChat('hold: side');
    await chat.answers('Holding side');
    await chat.send('!! echo private-$((40 + 2))');
    await chat.entry('shell', 'private-42').waitFor();
    await chat.send('!echo shared-$((40 + 2))');
    await chat.entry('shell', 'shared-42').waitFor();
    await chat.queued('shared-42').waitFor();
    assert.ok(!sentToModel('shared-42'));
    world.model.release('side');
    await chat.finishes('shared-42');

    await chat.send('/btw what is a quokka');
    await chat.entry('aside', 'ⓘ BTW').locator('.markdown', { hasText: 'quokka' }).waitFor();
    await window.screenshot('chat asides');
    await chat.send('and on');
    await shell.answer(id, /and on/);
    assert.doesNotMatch(await recorded(id), /quokka|private-/);
    assert.doesNotMatch(JSON.stringify(world.model.requests.at(-1).body), /quokka|private-42/);
  });

  test("another session's message bears its badge: queued, live, and after a stop; text cannot forge one", async () => {
    const { id, name, chat } = await startChat('hold: badge');
    const badges = (panel) =>
      eventually(async () =>
        assert.deepEqual(await panel.frame.locator('article .sender').allTextContents(), ['Test shell']),
      );
    await chat.answers('Holding badge');
    await shell.json('vtell', [id, 'from afar']);
    await chat.queued('from afar').locator('.sender', { hasText: 'Test shell' }).waitFor();
    assert.equal(await chat.queued('from afar').getByRole('button', { name: 'Edit' }).count(), 0);
    world.model.release('badge');
    await chat.finishes('from afar');
    await badges(chat);
    const imitation = world.model.requests.at(-1).whole.replace(/[\da-f]{12}/, '0'.repeat(12));
    await chat.send(`${imitation} again`);
    await shell.answer(id, /from afar again/);

    await stop(id);
    await window.command('View: Close All Editors');
    const reopened = await ChatPanel.open(window, name);
    await reopened.frame.locator('article.user[id^=message-]', { hasText: 'from afar again' }).waitFor();
    await badges(reopened);
  });

  test('a reload keeps the turn, the queue, the draft and an open card, and starts no stopped session', async () => {
    const stopped = await startIdleChat();
    await stop(stopped.id);
    const asking = await startChat('approve: touch reloaded');
    await asking.chat.card.waitFor();
    const working = await startChat('hold: reload');
    await working.chat.answers('Holding reload');
    await working.chat.send('queued before');
    await working.chat.queued('queued before').waitFor();
    await working.chat.composer.fill('half written');
    await eventually(async () =>
      assert.deepEqual(await world.call('drafts.get', { session: working.id }), { text: 'half written' }),
    );

    await window.reload();
    let chat = await ChatPanel.find(window, working.name);
    await chat.answers('Holding reload');
    await chat.queued('queued before').waitFor();
    await chat.holdsDraft('half written');
    world.model.release('reload');
    await chat.answers('Reply: queued before');
    await chat.wasTold(['hold: reload', 'queued before']);

    chat = await ChatPanel.fromTab(window, asking.name);
    await chat.button('Allow').click();
    await until('the file', () => existsSync(inProject('reloaded')));

    chat = await ChatPanel.fromTab(window, stopped.name);
    await chat.answers('Reply: hello');
    assert.equal((await shell.status(stopped.id)).live, false);
    await chat.send('wake up');
    await chat.answers('Reply: wake up');
    await chat.wasTold(['hello', 'wake up']);
  });

  test('a message that cannot be sent comes back with its image, and the reason', async () => {
    const { id, chat } = await startIdleChat();
    await stop(id);
    const { conversationId } = await shell.status(id);
    const projects = join(world.home, '.claude', 'projects');
    for (const folder of readdirSync(projects))
      rmSync(join(projects, folder, `${conversationId}.jsonl`), { force: true });
    await chat.giveImage('paste', 40, 30);
    await chat.send('too late');
    await chat.frame.getByRole('alert').waitFor();
    await chat.holdsDraft('too late');
    await chat.frame.getByAltText('Image 1').waitFor();
    await window.screenshot('chat refused');
  });

  test('a search hit in a live chat shows the stored message, with a way back', async () => {
    const { id, chat } = await startChat('say: A rare pangolin');
    await shell.answer(id, /pangolin/);
    await chat.send('!! echo live only');
    await chat.entry('shell', 'live only').waitFor();
    const search = await window.webview('input[type=search]');
    await search.locator('input[type=search]').fill('pangolin');
    await search.locator('.hit').first().click();
    await chat.frame.locator('article[aria-current=true]', { hasText: 'pangolin' }).waitFor();
    assert.equal(await chat.entry('shell', 'live only').count(), 0);
    await chat.button('Latest').click();
    await chat.entry('shell', 'live only').waitFor();
  });

  test('a second window mirrors the chat, and can type and answer', async () => {
    const { name, chat } = await startIdleChat();
    const second = await editor.openWindow();
    try {
      const mirror = await ChatPanel.open(second, name);
      await mirror.answers('Reply: hello');
      await mirror.send('approve: touch mirrored');
      await chat.card.waitFor();
      await mirror.button('Allow').click();
      await chat.card.waitFor({ state: 'detached' });
      for (const each of [chat, mirror]) await each.answers('Tool said');
      await chat.wasTold(['hello', 'approve: touch mirrored']);
    } finally {
      await second.page.close();
    }
  });

  test('Codex answers, asks and is allowed; !! resumes it once it has stopped', async () => {
    const { id, chat } = await startIdleChat('codex');
    await chat.send('approve: touch by-codex');
    await chat.card.getByText('May I?').waitFor();
    await window.screenshot('chat codex');
    await chat.button('Allow').click();
    await chat.finishes('Tool said');
    assert.ok(existsSync(inProject('by-codex')));

    await stop(id);
    await chat.button('Resume').waitFor();
    await chat.send('!! echo back-$((40 + 2))');
    await chat.entry('shell', 'back-42').waitFor();
    await chat.wasTold(['hello', 'approve: touch by-codex']);
  });

  test("an agent's HTML, script links and remote images are inert, and the policy would stop them anyway", async () => {
    const requested = [];
    const site = createServer((request, response) => (requested.push(request.url), response.end()));
    await once(site.listen(0, '127.0.0.1'), 'listening');
    world.onClose(() => site.close());
    const remote = `http://127.0.0.1:${(site.address() as any).port}`;
    const markup = `<img src="${remote}/tag" onerror="document.body.remove()"> <script>document.body.remove()</script>`;
    const hostile = `${markup} ![x](${remote}/image) [run](command:workbench.action.quit) [js](javascript:alert(1))`;

    const { chat } = await startChat(`say: ${hostile}`);
    await chat.finishes('<script>document.body.remove()</script>');
    await chat.send(`!! echo '${markup}'`);
    await chat.entry('shell', 'echo').locator('pre', { hasText: '<script>' }).waitFor();
    await chat.send(`question: ${hostile}`);
    await chat.card.getByText('<script>').waitFor();
    assert.equal(
      await chat.frame.locator(':is(main, .dock, .spoken) :is(img, script, a:not([href^=http]))').count(),
      0,
    );

    const refused = await chat.frame.evaluate(`new Promise((resolve) => {
      const directives = new Set();
      document.addEventListener('securitypolicyviolation', ({ effectiveDirective }) => {
        if (directives.add(effectiveDirective).size === 2) resolve([...directives].sort());
      });
      document.querySelector('main').insertAdjacentHTML('beforeend', ${JSON.stringify(markup)});
    })`);
    assert.deepEqual(refused, ['img-src', 'script-src-attr']);
    assert.deepEqual(requested, []);
  });
});
