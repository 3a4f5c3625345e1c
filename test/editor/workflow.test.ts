import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startEditor } from '../support/editor';
import { writeFile } from '../support/files';
import { EDITED_PROMPT, playRoles, THREE_TASKS } from '../support/roles';
import { eventually, until } from '../support/until';
import type { Workbench } from '../support/workbench';
import { World, type Shell } from '../support/world';

suite('parallel work in VS Code', () => {
  let world: World, shell: Shell, window: Workbench;
  const treeHas = (pattern) => eventually(async () => assert.match((await window.rows()).join('\n'), pattern));
  const dialog = () => window.page.locator('.monaco-dialog-box');
  const choose = (name) => dialog().getByRole('button', { name, exact: true }).click();
  const input = () => window.page.locator('.quick-input-widget input').first();

  async function onWorktree(command, branch) {
    await window.command(`Vela: ${command}`);
    await window.pick(branch);
  }
  async function commitAndMerge(branch) {
    await choose('Commit and Merge');
    await window.page.locator('.quick-input-title', { hasText: 'Commit Message' }).waitFor();
    await input().fill(`Finish ${branch}`);
    await input().press('Enter');
  }

  suiteSetup(async () => {
    world = await World.create();
    const settings = JSON.stringify({ 'vela.worktree.setup': 'mkdir -p node_modules' });
    world.commit({ 'formats.txt': 'none\n', '.gitignore': 'node_modules\n', '.vscode/settings.json': settings });
    world.model.follow(playRoles(THREE_TASKS));
    window = await (
      await startEditor(world, { settings: { 'workbench.colorTheme': 'Default Dark Modern' } })
    ).openWindow();
    await window.showSessions();
    await window.page.locator('.sidebar .pane-header', { hasText: 'Search' }).click();
    shell = await world.shell();
    await window.row('Test shell').waitFor();
  });
  teardown(async function () {
    if (this.currentTest.state === 'failed') await window.screenshot(`failed ${this.currentTest.title.slice(0, 30)}`);
  });
  suiteTeardown(() => world.close());

  test('a Claude Code planner proposes three tasks, the user edits one, and Codex executors complete them in worktrees', async () => {
    await window.command('Vela: New Workflow…');
    let card = await window.webview('.approval textarea');
    await card.getByLabel('Goal').fill('Add CSV, JSON and XML export');
    await card.getByRole('group', { name: 'Executor' }).getByRole('combobox').selectOption('Codex');
    await card.getByLabel('View').selectOption('Chat');
    assert.equal(await card.locator('pre').textContent(), 'mkdir -p node_modules');
    await window.screenshot('new workflow dark');
    await card.getByRole('button', { name: 'Start' }).click();

    card = await window.webview('.approval .task');
    await treeHas(/Plan: Add CSV, JSON and XML export \(awaiting confirmation · waiting/);
    await card.getByRole('group', { name: 'Task 2' }).getByLabel('Assignment').fill(EDITED_PROMPT);
    await window.screenshot('tasks dark');
    await window.theme('Light Modern', 'vs');
    await window.reload();
    card = await window.webview('.approval .task');
    assert.equal(
      await card.getByRole('group', { name: 'Task 2' }).getByLabel('Assignment').inputValue(),
      EDITED_PROMPT,
    );
    await window.screenshot('tasks light');
    await card.getByRole('button', { name: 'Start 3 Tasks' }).click();

    await window.notification('is complete. Nothing has been merged').waitFor({ timeout: 120_000 });
    await treeHas(
      /\n {4}CSV export \(completed, round 1 · codex\)\n {6}vela\/csv-export \(2 files changed · overlaps vela\/json-export\)/,
    );
    await treeHas(/XML export \(completed, round 2 · codex\)\n {6}vela\/xml-export \(1 file changed\)/);
    await window.screenshot('workflow light');
    const { worktrees } = await world.velaJson(['worktrees', 'list']);
    assert.deepEqual(
      worktrees.map(({ path }) => existsSync(join(path, 'node_modules'))),
      [true, true, true, true],
    );
    assert.equal(world.git('status', '--short'), '');
  });

  test('the user reviews the changes, and a comment on a line reaches the agent', async () => {
    await window.command('View: Close All Editors');
    await window.command('Notifications: Clear All Notifications');
    await window.page.locator('.sidebar .label-name', { hasText: 'vela/csv-export' }).click();
    const lines = (text) => window.page.locator('.multiDiffEntry .view-line', { hasText: text });
    await lines('none').first().waitFor();
    await window.page
      .locator('.multiDiffEntry', { hasText: 'formats.txt' })
      .locator('.modified .view-line', { hasText: 'csv' })
      .first()
      .click();
    await window.command('Vela: Send Lines to the Agent With a Comment…');
    await window.page.locator('.quick-input-title', { hasText: 'Comment for the Agent' }).waitFor();
    await input().fill('Is this the only format?');
    await input().press('Enter');
    assert.equal(
      await shell.answer('CSV export', /only format/),
      'Reply: A comment on formats.txt, line 1:\n\n```\ncsv\n```\n\nIs this the only format?',
    );
    await window.page.locator('.review-widget', { hasText: 'sent to “CSV export”' }).waitFor();
    await window.screenshot('changes light');
    await window.theme('Dark Modern', 'vs-dark');
    await window.screenshot('changes dark');
    await window.command('View: Close All Editors');
  });

  test('the user merges, and one conflict is named and left in place', async () => {
    await shell.run('vstat', ['--follow']);
    for (const branch of ['vela/xml-export', 'vela/csv-export']) {
      await onWorktree('Merge Worktree Into Its Base…', branch);
      await commitAndMerge(branch);
      await window.notification(`Merged ${branch} into main.`).waitFor();
    }
    await window.notification('Merged vela/csv-export').getByRole('button', { name: 'Delete Worktree' }).click();
    await dialog().getByText('Nothing would be lost').waitFor();
    await choose('Delete');
    await treeHas(/vela\/csv-export \(deleted\)/);
    await window.page.locator('.part.panel .monaco-list-row', { hasText: 'only format' }).waitFor({ state: 'hidden' });

    await onWorktree('Merge Worktree Into Its Base…', 'vela/json-export');
    await dialog()
      .getByText(/These would conflict:\s+formats\.txt/)
      .waitFor();
    await window.screenshot('merge dark');
    await commitAndMerge('vela/json-export');
    await window
      .notification(/has left 1 conflict in .*: formats\.txt/)
      .getByRole('button', { name: 'Open Conflicts' })
      .click();
    await window.page.locator('.editor-instance .view-line', { hasText: '<<<<<<<' }).waitFor();
    assert.equal(world.git('status', '--short'), 'UU formats.txt\nA  json.txt');
    assert.equal(readFileSync(join(world.project, 'xml.txt'), 'utf8'), 'xml\n');
  });

  test('deleting lists what exists only in the worktree, and saves it', async () => {
    const { path } = (await world.velaJson(['worktrees', 'changes', 'xml-export'])).worktree;
    writeFile(join(path, 'notes.md'), 'only here');
    await onWorktree('Delete Worktree…', 'vela/xml-export');
    await dialog()
      .getByText(/Untracked files:\s+notes\.md/)
      .waitFor();
    await choose('Save and Delete');
    await window.notification('is kept in vela-saved/xml-export').waitFor();
    await onWorktree('Recreate Worktree…', 'vela/xml-export');
    await until('the notes', () => existsSync(join(path, 'notes.md')));
  });

  test('New Session offers a worktree, and a setup that fails is shown with its log', async () => {
    await world.call('settings.putProject', {
      folder: world.project,
      worktree: { setup: 'echo no such package; exit 3' },
    });
    await window.command('Vela: New Session…');
    await window.pick('In a New Worktree…');
    const card = await window.webview('.approval textarea');
    await card.getByLabel('Name').fill('Experiment');
    await card.getByRole('button', { name: 'Start' }).click();
    await window
      .notification('the setup command of its worktree failed')
      .getByRole('button', { name: 'Show Log' })
      .click();
    await window.terminal('panel').shows(/no such package[^]*exited with code 3/);
    await treeHas(/Experiment \(setup failed · claude\)/);
  });
});
