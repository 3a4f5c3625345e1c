import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { startEditor } from '../support/editor';
import { claudeTranscript } from '../support/transcripts';
import { eventually } from '../support/until';
import { World } from '../support/world';

const DAY_MS = 24 * 60 * 60 * 1000;
const DECISION = `We chose **SQLite** over Postgres for the queue:

| Store | Commit | Needs a server |
|---|---|---|
| SQLite | 0.6 ms | no |
| Postgres | 1.4 ms | yes |

Set \`journal_mode\` first, as [the manual](https://sqlite.org/wal.html) says:

\`\`\`sql
PRAGMA journal_mode = WAL;
\`\`\``;

suite('history in VS Code', function () {
  let world: World, editor, window, long;
  const requested = [];
  const treeHas = (pattern) => eventually(async () => assert.match((await window.rows()).join('\n'), pattern));
  const shownIn = (frame) =>
    frame.locator('article').evaluateAll((all) => all.map(({ id }) => Number(id.split('-')[1])));
  const pressInTree = (key) => window.page.locator('.sidebar .monaco-list').first().press(key);
  const setHistoryOpen = (isOpen) =>
    eventually(async () => {
      const state = () => window.row('History').getAttribute('aria-expanded');
      if ((await state()) !== String(isOpen)) await window.row('History').click();
      await eventually(async () => assert.equal(await state(), String(isOpen)), 5000);
    });

  async function searchFor(words) {
    const search = await window.commandFocusing('Vela: Search Conversations', 'input[type=search]');
    await search.locator('input[type=search]').clear();
    await window.page.keyboard.type(words);
    return search;
  }

  suiteSetup(async () => {
    world = await World.create();
    const site = createServer((request, response) => (requested.push(request.url), response.end()));
    await once(site.listen(0, '127.0.0.1'), 'listening');
    world.onClose(() => site.close());
    const remote = `http://127.0.0.1:${(site.address() as any).port}`;
    const write = (daysAgo, cwd = world.project) =>
      claudeTranscript(world.home, cwd, { time: Date.now() - daysAgo * DAY_MS });
    const steps = (count) => Array.from({ length: count }, (_, index) => ({ answer: `Step ${index} is done.` }));
    long = write(2).add(
      'Design the job queue',
      ...steps(4997),
      'Which store should it use?',
      { run: 'npm run bench', output: 'sqlite 0.6 ms\npostgres 1.4 ms' },
      { answer: DECISION },
      ...steps(4999),
    );
    write(3).add('Hostile <b>text</b>', {
      answer: `marten <img src="${remote}/tag" onerror="document.body.remove()"> <script>document.body.remove()</script> ![x](${remote}/image) [run](command:workbench.action.quit) [js](javascript:alert(1))`,
    });
    write(4).add('Move the cache off SQLite', { answer: 'The cache no longer uses SQLite; it is a plain map.' });
    for (let index = 0; index < 150; index++) write(10 + index).add(`Chore ${index}`, { answer: 'Done.' });
    write(1, join(world.home, 'other')).add('Another project with SQLite');
    editor = await startEditor(world, { settings: { 'workbench.colorTheme': 'Default Dark Modern' } });
    window = await editor.openWindow();
  });
  // The tree draws only the rows in view, so each test starts from its top.
  setup(async () => {
    await window.showSessions();
    await eventually(async () => (await pressInTree('Home'), assert.equal((await window.rows())[0], 'project')));
  });
  teardown(async function () {
    if (this.currentTest.state === 'failed') await window.screenshot(`failed ${this.currentTest.title.slice(0, 30)}`);
  });
  suiteTeardown(() => world.close());

  test("the open folder's conversations appear under History, with statistics and in pages", async () => {
    await treeHas(/^project\n {2}New Session…\n {2}History \(153 sessions, 10,304 messages, [\d.]+k tokens\)$/);
    await setHistoryOpen(true);
    await treeHas(/\n {4}Design the job queue \(2d ago · claude · 10,000 messages/);
    const endsWith = (pattern, timeoutMs?) =>
      eventually(
        async () => (await pressInTree('End'), assert.match((await window.rows()).at(-1), pattern)),
        timeoutMs,
      );
    await endsWith(/Show more…/);
    // By keyboard, because the row goes as it is used, and Playwright repeats for ever a click whose row has gone.
    await eventually(async () => {
      if (/Show more…/.test((await window.rows()).at(-1))) await pressInTree('Enter');
      await endsWith(/Chore 149/, 10_000);
    });
  });

  test('search follows the typing, and a hit opens the conversation at that message', async () => {
    const search = await searchFor('sqli');
    await eventually(async () =>
      assert.deepEqual(await search.locator('h2 .clipped').allTextContents(), [
        'Move the cache off SQLite',
        'Design the job queue',
      ]),
    );
    await search.locator('.hit', { hasText: 'We chose' }).click();

    const page = await window.webview('article[aria-current=true] table');
    const hit = page.locator('article[aria-current=true]');
    assert.equal(await hit.getAttribute('id'), 'message-5000');
    await eventually(async () =>
      assert.ok(
        await hit.evaluate(
          (element) => element.getBoundingClientRect().top > 0 && element.getBoundingClientRect().bottom < innerHeight,
        ),
      ),
    );
    assert.ok((await shownIn(page)).length <= 240);
    await page.locator('#message-4999 .step-title').click();
    await page.getByText('postgres 1.4 ms').first().waitFor();
    await window.screenshot('history dark');
    for (const [theme, name] of [
      ['Dark High Contrast', 'hc-black'],
      ['Light Modern', 'vs'],
    ]) {
      await window.theme(theme, name);
      await page.locator(name === 'vs' ? 'body.vscode-light' : 'body.vscode-high-contrast').waitFor();
      await window.screenshot(`history ${name}`);
    }

    const [first] = await shownIn(page);
    await page.locator('main').evaluate((main) => (main.scrollTop = 0));
    await eventually(async () => assert.ok((await shownIn(page))[0] < first));
  });

  test("an agent's HTML, script links and remote images stay text", async () => {
    const search = await searchFor('marten');
    await search.locator('.hit', { hasText: 'marten' }).click();
    const page = await window.webview('h1:has-text("Hostile <b>text</b>")');
    await page.getByText('<script>document.body.remove()</script>').waitFor();
    assert.equal(await page.locator('main :is(img, script, b, a:not([href^=http]))').count(), 0);
    assert.equal(await search.locator('section :is(img, script, b)').count(), 0);
    assert.deepEqual(requested, []);
  });

  test('a conversation opens at its end, follows what is written, and comes back after a reload', async () => {
    await window.command('View: Close All Editors');
    await setHistoryOpen(true);
    await window.row('Design the job queue').click();
    await window.webview('#message-9999');
    long.add({ answer: 'Written just now' });
    await window.webview('article:has-text("Written just now")');
    await window.reload();
    await window.webview('article:has-text("Written just now")');
  });

  test('a session is resumed from its view, archived, deleted, restored and erased', async () => {
    await window.command('Vela: Show Conversation…');
    await window.pickSession('Move the cache');
    await (await window.webview('h1:has-text("Move the cache")')).getByRole('button', { name: 'Resume' }).click();
    await window.terminal().shows('it is a plain map');
    await treeHas(/^project\n {2}Move the cache off SQLite \(waiting · claude\)/);
    await setHistoryOpen(false);

    await window.contextMenu('Move the cache', 'Archive Session…');
    await treeHas(/\nArchived \(1 session, 2 messages/);
    await window.row('Archived').click();
    await window.contextMenu('Move the cache', 'Move Session to Trash…');
    await treeHas(/tokens\)\nTrash \(1 session, 2 messages/);
    await window.command('Vela: Restore Session…');
    await window.pick('Move the cache');
    await treeHas(/^project\n {2}Move the cache/);
    await window.contextMenu('Move the cache', 'Move Session to Trash…');
    await window.row('Trash').waitFor();
    await window.command('Vela: Erase Everything in the Trash Now…');
    await window.page.getByRole('button', { name: 'Erase', exact: true }).click();
    await treeHas(/^project\n {2}New Session…\n {2}History \(152 sessions[^\n]*$/);
    await eventually(async () => assert.ok(!(await window.tabs()).includes('Move the cache off SQLite')));
  });

  test('the other projects are imported from a search, and a conversation is exported', async () => {
    await setHistoryOpen(false);
    const search = await searchFor('Another project');
    await search.getByRole('button', { name: 'Import and search all other projects' }).click();
    await search.locator('h2', { hasText: 'Another project with SQLite' }).waitFor();
    assert.equal(await search.getByRole('button', { name: 'Import and search' }).count(), 0);
    await window.notification(/15[34] conversations with/).waitFor();
    await treeHas(/^other$/m);
    await window.command('Vela: Export Session as Markdown…');
    await window.pickSession('Another project');
    await window.page.locator('.monaco-editor .view-line', { hasText: 'User' }).waitFor();
  });

  test('a project with only a history offers a new session, and agents that are not installed come last', async () => {
    await window.command('Notifications: Clear All Notifications');
    await window.row('New Session…').click();
    await eventually(async () =>
      assert.deepEqual(
        (await window.page.locator('.quick-input-list-row:first-child .label-name').allTextContents())
          .slice(0, 5)
          .map((each) => each.trim()),
        ['Claude Code', 'Codex', 'Shell', 'In a New Worktree…', 'OpenCode'],
      ),
    );
    await window.screenshot('new session');
    await window.pick('OpenCode');
    await window.notification('npm install -g opencode').getByRole('button', { name: 'Copy' }).waitFor();
    await window.screenshot('not installed');
  });
});
