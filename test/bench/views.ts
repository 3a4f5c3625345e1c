import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startEditor } from '../support/editor';
import { writeFile } from '../support/files';
import { withCodegraph } from '../support/knowledge';
import { puppetSettings } from '../support/puppet';
import { claudeTranscript } from '../support/transcripts';
import { fillWorld, SCALES } from './corpus';
import { timeUntilShown } from './editor';
import { installProbe } from './hostProbe';
import { inWorld, report, reportScales, timed } from './measure';

/** Opens each view once, as a person would, in a window that has not shown it before. */
async function openViews(world, scale) {
  const shell = await world.shell();
  await fillWorld(world, scale);
  claudeTranscript(world.home, world.project).add(
    'The long one',
    ...Array(1000 * scale).fill({ answer: 'Some **Markdown** with `code`.' }),
  );
  await world.velaJson(['kb', 'enable'], withCodegraph(world));
  const probe = installProbe(world);
  const window = await (await startEditor(world, { settings: { 'vela.agents': puppetSettings(world) } })).openWindow();
  const { page } = window;
  const { worktree } = await shell.json('vspawn-tree', ['--yes', 'Change things']);
  for (let index = 0; index < 10 * scale; index++) writeFile(join(worktree.path, `new${index}.txt`), 'changed line\n');
  await shell.json('vrun', ['--background', 'log', 'sh', '-c', `seq ${1000 * scale}; echo last line; sleep 600`]);
  await sleep(3000);

  const [times, blocks] = [new Map<string, number>(), []];
  async function time(view, measure) {
    probe.takeLongestBlock();
    times.set(view, await measure());
    await sleep(500);
    blocks.push({ view, ms: probe.takeLongestBlock() });
  }
  const enter = () => page.keyboard.press('Enter');
  const until = (view, selector, text, act) => time(view, () => timeUntilShown(page, selector, text, act));
  const untilPage = (view, selector) => time(view, () => timed(() => enter().then(() => window.webview(selector))));
  /** Leaves it to Enter to run the command. */
  async function choose(text) {
    await page.locator('.quick-input-widget input').first().fill(text);
    await sleep(1000);
  }
  async function palette(title) {
    await page.locator('.command-center-center').click();
    await choose(`>Vela: ${title}`);
  }
  async function clicker(locator) {
    const { x, y, width } = await locator.boundingBox();
    await sleep(1000);
    return () => page.mouse.click(x + Math.min(width / 2, 100), y + 10);
  }
  const ROW = '.sidebar .monaco-list-row';
  const header = (hasText) => page.locator('.sidebar .pane-header', { hasText });

  await until(
    'Sessions view',
    ROW,
    'History',
    await clicker(page.locator('.activitybar a[aria-label^="Vela"]').first()),
  );
  await until('Terminal of an agent', '.tab', 'Change things', await clicker(window.row('Change things')));
  await until('Log of a job', '.part.panel .xterm-rows', 'line', await clicker(window.row('seq')));
  await until('Changes of a worktree', '.multiDiffEntry .view-line', 'changed', await clicker(window.row('vela/')));
  await until('History group', ROW, 'Please', await clicker(window.row('History')));
  const search = await window.webview('input[type=search]');
  const typed = () => search.locator('input[type=search]').fill('function');
  await time('Search results', () => timeUntilShown(search, 'mark', 'function', typed));
  await until('Knowledge view', ROW, 'Memories', await clicker(header('Knowledge')));
  await palette('Show Conversation…');
  await until('Session picker', '.quick-input-list', 'The long one', enter);
  await choose('The long one');
  await untilPage('Conversation', 'article');
  await palette('Search Memories and Notes…');
  await enter();
  await sleep(1000);
  await until('Memory search', '.quick-input-list', 'Entry 17', () => page.keyboard.insertText('entry 17'));
  await page.keyboard.press('Escape');
  await shell.json('vopen', ['part7/file7.ts:2:19']);
  await page.locator('.view-line', { hasText: 'value7' }).waitFor();
  await palette('Show Callers');
  await until('Callers view', ROW, 'value14', enter);
  await palette('New Workflow…');
  await untilPage('Approval card', '.approval textarea');
  return { times, blocks };
}

export async function views() {
  const runs = [];
  for (const scale of SCALES) await inWorld(async (world) => runs.push(await openViews(world, scale)));
  for (const view of runs[0].times.keys())
    reportScales(
      view,
      runs.map(({ times }) => times.get(view)),
    );
  const [{ view, ms }] = runs.flatMap(({ blocks }) => blocks).sort((a, b) => b.ms - a.ms);
  report(`The longest block of the extension host's main thread in those (${view})`, ms, 'ms', { target: 50 });
}
