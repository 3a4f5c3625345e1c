import assert from 'node:assert/strict';
import { join } from 'node:path';
import { startEditor } from '../support/editor';
import { writeFile } from '../support/files';
import { scriptReviews, SHOP, withCodegraph } from '../support/knowledge';
import { isWindows } from '../support/system';
import { claudeTranscript } from '../support/transcripts';
import { eventually, until } from '../support/until';
import type { Workbench } from '../support/workbench';
import { World, type Shell } from '../support/world';

suite('knowledge and schedules in VS Code', () => {
  let world: World, shell: Shell, window: Workbench, reviews;
  const pane = (title) =>
    window.page.locator('.sidebar .pane', { has: window.page.locator(`h3.title:text-is("${title}")`) });
  const rowIn = (title, text) => pane(title).locator('.monaco-list-row', { hasText: text }).first();
  const answer = (button) =>
    window.page.locator('.monaco-dialog-box').getByRole('button', { name: button, exact: true }).click();
  const editorShows = (text) => window.page.locator('.part.editor .view-line', { hasText: text }).first().waitFor();
  async function enter(prompt, text) {
    const widget = window.page.locator('.quick-input-widget', { hasText: prompt });
    await widget.locator('input[type=text]').first().fill(text);
    await window.page.keyboard.press('Enter');
  }

  suiteSetup(async () => {
    world = await World.create();
    reviews = await scriptReviews(world);
    world.commit(SHOP);
    claudeTranscript(world.home, world.project).add('Pick a queue', { answer: 'SQLite, since Redis lost jobs.' });
    writeFile(join(world.home, 'Notes', 'Queues.md'), '# Queues compared\n\nRedis is fast, and forgets. #infra\n');
    const settings = { 'workbench.colorTheme': 'Default Dark Modern', 'vela.knowledge.vaults': ['~/Notes'] };
    const editor = await startEditor(world, { settings, ...(isWindows && withCodegraph(world)) });
    if (!isWindows) writeFile(join(world.home, '.bash_profile'), `PATH=${withCodegraph(world).env.PATH}\n`);
    window = await editor.openWindow();
    shell = await world.shell();
    await window.showSessions();
    await pane('Search').locator('.pane-header').click();
    await pane('Knowledge').locator('.pane-header').click();
  });
  teardown(async function () {
    if (this.currentTest.state === 'failed') await window.screenshot(`failed ${this.currentTest.title.slice(0, 30)}`);
  });
  suiteTeardown(() => world.close());

  test('the code graph is enabled, and the callers of the symbol at the cursor open the code', async () => {
    await window.hoverAction(rowIn('Knowledge', /project\s*off/), 'Enable Code Graph…');
    await answer('Index');
    await rowIn('Knowledge', '3 files').waitFor();
    await shell.json('vopen', ['src/price.ts:7:12']);
    await editorShows('amount * 1.2');
    // A view that has only just appeared sometimes draws its top row without the children that it was given.
    await eventually(async () => {
      await window.command('Vela: Show Callers');
      await rowIn('Callers', 'withTax').waitFor({ timeout: 10_000 });
    });
    await rowIn('Callers', 'withTax').locator('.monaco-tl-twistie').click();
    await rowIn('Callers', 'Cart.total').click();
    await editorShows('class Cart');
    await window.page.locator('.statusbar-item', { hasText: 'Ln 5, Col 1' }).waitFor();
    await window.screenshot('code graph dark');
    await window.hoverAction(pane('Callers'), 'Impact');
    await rowIn('Impact', 'withTax').waitFor();
  });

  test('a session is reviewed under Dreaming, and its memory is edited as Markdown, found and deleted', async () => {
    reviews.propose({ title: 'The queue is SQLite', body: 'Redis lost jobs.', tags: ['queue'], messages: [1] });
    await window.command('Vela: Draw Memories From Session…');
    await window.pickSession('Pick a queue');
    await window.notification('1 new memory').getByRole('button', { name: 'Open' }).click();
    await editorShows('Redis lost jobs.');
    await rowIn('Sessions', 'Dreaming').click();
    await rowIn('Sessions', /Pick a queue\s*1 new memory/).waitFor();
    await window.page.locator('.part.editor .view-line', { hasText: 'Redis lost jobs.' }).click();
    await window.page.keyboard.press('End');
    await window.page.keyboard.insertText(' Twice in March.');
    await window.command('File: Save');
    const [{ id }] = await until('the edit', async () => {
      const { results } = (await world.call('knowledge.search', { query: 'march' })).memories;
      return results.length > 0 && results;
    });
    await window.command('Vela: Show Memory Revisions…');
    await window.pick('drawn by a review');
    await window.page.locator('.monaco-diff-editor').waitFor();

    await window.command('Vela: New Memory…');
    await enter('Its title', 'Deploys need the VPN');
    await editorShows('# Deploys need the VPN');
    await window.command('Vela: Search Memories and Notes…');
    await window.page.locator('.quick-input-widget input[placeholder^="Words"]').fill('redi');
    await window.page.locator('.quick-input-list .monaco-list-row', { hasText: 'Twice in March' }).waitFor();
    await window.screenshot('memories dark');
    await window.pick('Queues compared');
    await editorShows('Redis is fast');
    await window.contextMenu('Deploys need the VPN', 'Delete Memory…');
    await answer('Delete');
    await rowIn('Knowledge', 'Deploys need the VPN').waitFor({ state: 'detached' });
    await rowIn('Knowledge', 'The queue is SQLite').click();
    assert.deepEqual(
      (await world.call('memories.read', { id })).revisions.map(({ by }) => by),
      ['review', 'user'],
    );
  });

  test('a schedule is added and run, shows under Scheduler and notifies', async () => {
    await window.command('Vela: New Schedule…');
    await window.pick('Claude Code');
    await enter('What should each run do?', 'Sum up the commits');
    await window.pick('At other times');
    await enter('Minute, hour', '0 25 1 1 *');
    await enter('not a usable cron expression', '0 9 1 1 *');
    await rowIn('Sessions', /Sum up the commits\s*next \d{4}-01-01 09:00/).waitFor();
    await window.contextMenu('Sum up the commits', 'Run Schedule Now…');
    await window.notification(/“Sum up the commits .*” has finished/).waitFor();
    await rowIn('Sessions', 'next ').locator('.monaco-tl-twistie').click();
    await rowIn('Sessions', /waiting/).waitFor();
    await window.screenshot('schedules dark');
    await window.theme('Light Modern', 'vs');
    await window.screenshot('schedules light');
    await window.hoverAction(pane('Impact'), 'Close');
    await pane('Knowledge').locator('.pane-header').click();
    await eventually(async () =>
      assert.match(
        (await window.rows()).join('\n'),
        /^Scheduler .*\n {2}Sum up the commits \(next.*\n {4}\d{4}-.*\(waiting/m,
      ),
    );
  });

  test("a sandboxed agent's schedule waits on a card, and a schedule keeps a server when the window has closed", async () => {
    await shell.spawn('codex', 'run: vela schedule add @yearly --name Tidy Delete the merged branches', [
      '--name',
      'Boxed',
    ]);
    const card = await window.webview('text=wants to schedule a session');
    await window.screenshot('schedule card light');
    await card.getByRole('button', { name: 'Schedule' }).click();
    await shell.answer('Boxed', /Scheduled “Tidy”/);
    await window.contextMenu('Tidynext', 'Remove Schedule…');
    await answer('Remove');
    await rowIn('Sessions', 'Tidynext').waitFor({ state: 'detached' });

    // With no runner left, nothing but the schedule wants a server.
    await world.velaJson(['sessions', 'stop', 'Boxed']);
    await world.velaJson(['sessions', 'stop', (await world.velaJson(['schedule', 'list'])).schedules[0].runs[0]]);
    await window.page.close({ runBeforeUnload: true });
    await until('a headless server', async () => (await world.call('server.info')).host === 'headless');
  });
});
