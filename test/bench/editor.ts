import { setTimeout as sleep } from 'node:timers/promises';
import { ChatPanel } from '../support/chatPanel';
import { startEditor } from '../support/editor';
import { holdPuppet, puppetSettings } from '../support/puppet';
import { claudeTranscript } from '../support/transcripts';
import { until } from '../support/until';
import { writeCorpus } from './corpus';
import { installProbe } from './hostProbe';
import { inWorld, percentile, report } from './measure';

/** From now until the page shows the text, by the page's own clock. `act` runs once the page is watching. */
export async function timeUntilShown(frame, selector, text, act) {
  await frame.evaluate(`void (window.shownAt = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (![...document.querySelectorAll(${JSON.stringify(selector)})].some((each) => each.textContent.includes(${JSON.stringify(text)}))) return;
      observer.disconnect();
      resolve(Date.now());
    });
    observer.observe(document.body, { subtree: true, childList: true, characterData: true });
  }))`);
  const start = Date.now();
  await act();
  return (await frame.evaluate('window.shownAt')) - start;
}

/** This also counts the loading of every extension that starts just before ours. */
async function shownActivationMs(window) {
  await window.command('Developer: Show Running Extensions');
  const row = window.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Vela Sessions' });
  const [, time] = await until('the activation time', async () => /Activation: (\d+)ms/.exec(await row.textContent()));
  await window.page.keyboard.press('Escape');
  await row.waitFor({ state: 'hidden' });
  return Number(time);
}

export const activation = () =>
  inWorld(async (world) => {
    const probe = installProbe(world);
    const window = await (await startEditor(world)).openWindow();
    await probe.takeActivationMs();
    // The list draws only the rows that fit.
    await window.page.setViewportSize({ width: 1000, height: 1400 });
    const [own, shown] = [[], []];
    for (let round = 0; round < 21; round++) {
      await window.reload();
      own.push(await probe.takeActivationMs());
      shown.push(await shownActivationMs(window));
    }
    report('Activation, p50', percentile(own, 0.5), 'ms', { target: 50 });
    report('… with the built-in extensions that load beside it', percentile(shown, 0.5), 'ms');
  });

export const editor = () =>
  inWorld(async (world) => {
    const shell = await world.shell();
    const probe = installProbe(world);
    const window = await (
      await startEditor(world, { settings: { 'vela.agents': puppetSettings(world) } })
    ).openWindow();
    await window.showSessions();
    const { id } = await shell.spawn('claude', 'Puppet');
    const puppet = await holdPuppet(world, id);
    await window.row('Puppet').waitFor();
    probe.takeLongestBlock();
    async function signalToTree() {
      const times = [];
      for (let round = 0; round < 40; round++) {
        await sleep(400);
        const [state, shown] = round % 2 ? ['done', 'waiting'] : ['working', 'working'];
        times.push(await timeUntilShown(window.page, '.sidebar .label-description', shown, () => puppet.report(state)));
      }
      return percentile(times, 0.95);
    }
    report("Agent's signal to the tree, p95", await signalToTree(), 'ms', { target: 100 });

    for (let index = 0; index < 9000; index++)
      claudeTranscript(world.home, world.project, { time: 1.7e12 }).add(`Chore ${index}`);
    writeCorpus(world.home, world.project, 100_000);
    await world.velaJson(['import']);
    await window.row('10,000 sessions').waitFor();
    await sleep(2000);
    report('… with 10,000 sessions', await signalToTree(), 'ms', { target: 100 });
    const history = await window.row('History').boundingBox();
    const click = ({ x, y }) => window.page.mouse.click(x + 60, y + 10);
    report(
      'Expanding a History of 10,000 sessions',
      await timeUntilShown(window.page, '.sidebar .label-name', 'Please', () => click(history)),
      'ms',
    );

    const long = claudeTranscript(world.home, world.project).add(
      'The long one',
      ...Array(9999).fill({ answer: 'Some **Markdown** with `code`.' }),
    );
    long.add({ answer: 'capybara' });
    await world.velaJson(['import']);
    await window.command('Vela: Search Conversations');
    const search = await window.webview('input[type=search]');
    const times = [];
    for (const word of ['quokka', 'function', 'ошибка', 'config', 'return', 'capybara'])
      times.push(await timeUntilShown(search, 'mark', word, () => search.locator('input[type=search]').fill(word)));
    report('Typing to results in the Search view, 100k messages, p50', percentile(times, 0.5), 'ms');
    const start = Date.now();
    await search.locator('.hit').first().dispatchEvent('click');
    await window.webview('article[aria-current=true]');
    report('Opening a 10k-message conversation at a hit', Date.now() - start, 'ms');
    report("The longest block of the extension host's main thread in all that", probe.takeLongestBlock(), 'ms', {
      target: 50,
    });
  });

/** Has the page that VS Code puts around ours note the end of the first frame that shows a message. */
const NOTE_FIRST_PAINT = `if (location.pathname.endsWith('/pre/index.html')) {
  const look = () =>
    document.getElementById('active-frame')?.contentDocument.querySelector('main article')
      ? setTimeout(() => (window.paintedAt = Date.now()))
      : performance.now() < 10_000 && requestAnimationFrame(look);
  look();
}`;

const WATCH_FRAMES = `{
  window.gaps = [];
  let last;
  const tick = (now) => (last && gaps.push(now - last), (last = now), requestAnimationFrame(tick));
  requestAnimationFrame(tick);
}`;

export const chat = () =>
  inWorld(async (world) => {
    const shell = await world.shell();
    const turn = (index) => [
      `Please look at case ${index}`,
      { answer: 'I will run **the tests** of `queue.ts` first.' },
      { run: 'npm test', output: 'a line of output\n'.repeat(30) },
      { answer: `Case ${index} is done:\n\n- one\n- two\n\n\`\`\`ts\nconst delayMs = 2 ** attempts * 1000;\n\`\`\`` },
    ];
    claudeTranscript(world.home, world.project).add(...Array.from({ length: 2500 }, (_, index) => turn(index)).flat());
    await world.velaJson(['import']);
    const { id } = (await world.velaJson(['sessions', 'list'])).sessions.find(({ messages }) => messages === 10_000);
    await world.velaJson(['sessions', 'rename', id, 'Long']);
    const window = await (await startEditor(world, { settings: { 'vela.notifications.when': 'never' } })).openWindow();
    await window.page.addInitScript(NOTE_FIRST_PAINT);
    await window.showSessions();
    await window.command('Vela: Show Conversation…');
    await window.pickSession('Long');
    await (await window.webview('article')).getByRole('button', { name: 'Open as Chat' }).click();
    await shell.reaches(id, { view: 'chat', turn: 'waiting' });

    const times = [];
    for (let round = 0; round < 9; round++) {
      await window.command('View: Close All Editors');
      const { x, y } = await window.row('Long').boundingBox();
      await window.page.mouse.move(x + 60, y + 10);
      await sleep(1000);
      const start = Date.now();
      await window.page.mouse.click(x + 60, y + 10);
      // Looking for the page meanwhile would take the processor from it.
      await sleep(1500);
      const frame = await window.webview('article');
      times.push((await until('the paint', () => frame.parentFrame().evaluate<number>('window.paintedAt'))) - start);
    }
    report('Opening a 10k-message chat, click to paint, p50', percentile(times, 0.5), 'ms', { target: 300 });

    const panel = await ChatPanel.find(window, 'Long');
    await panel.send('hello');
    await panel.finishes('Reply: hello');
    await panel.composer.fill('stream: 2000');
    await panel.frame.evaluate(WATCH_FRAMES);
    await panel.composer.press('Enter');
    await sleep(10_000);
    await shell.reaches(id, { turn: 'waiting', messages: 10_004 });
    const gaps = await panel.frame.evaluate<number[]>('gaps');
    report('Streaming 2,000 pieces into it: frame time, p99', percentile(gaps, 0.99), 'ms');
    report('… the longest frame', Math.max(...gaps), 'ms', { target: 50 });
  });
