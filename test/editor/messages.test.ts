import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { startEditor } from '../support/editor';
import { posixTest } from '../support/system';
import { eventually, until } from '../support/until';
import { killIfAlive, World, type Shell } from '../support/world';

suite('messages and attention in VS Code', () => {
  let world: World, shell: Shell, window;
  const treeHas = (pattern) => eventually(async () => assert.match((await window.rows()).join('\n'), pattern));
  const badge = () => window.page.locator('.activitybar .action-item:has(a[aria-label^="Vela"]) .badge-content');
  const stopAgents = async () => {
    for (const { id, live, agent } of (await shell.json('vstat')).sessions)
      if (live && agent) await world.vela(['sessions', 'archive', id]);
  };

  suiteSetup(async () => {
    world = await World.create();
    const settings = { 'workbench.colorTheme': 'Default Dark Modern', 'vela.terminal.hostTypedAgents': true };
    window = await (await startEditor(world, { settings })).openWindow();
    await window.showSessions();
    shell = await world.shell();
    await until('the settings', async () => (await world.call('server.info')).host === 'editor');
  });
  teardown(async function () {
    if (this.currentTest.state === 'failed') await window.screenshot(`failed ${this.currentTest.title.slice(0, 30)}`);
    await stopAgents();
  });
  suiteTeardown(() => world.close());

  test('who has finished or asks is marked, counted and announced, and one key goes to each', async () => {
    const done = await shell.spawn('codex', 'Summarise the changelog', ['--wait']);
    await window.notification('“Summarise the changelog” has finished.').waitFor();
    const asking = await shell.spawn('claude', 'approve: touch dist/app.js', ['--name', 'Build the app']);
    await window.notification('“Build the app” asks for permission').waitFor();
    await shell.json('vtell', [asking.id, 'Then run the tests']);
    await treeHas(/Build the app \(asking: permission · 1 queued · claude\)/);
    await eventually(async () => assert.equal(await badge().textContent(), '2'));
    assert.match(await window.statusItem.textContent(), /1 asking.*1 unread/);
    assert.match(await window.row('Summarise the changelog').getAttribute('aria-label'), /unread/);
    await window.screenshot('attention dark');
    await window.theme('Light Modern', 'vs');
    await window.screenshot('attention light');

    await window.reload();
    await window.notification(/Meanwhile:.*Build the app/).waitFor();
    await window.page.keyboard.press('ControlOrMeta+Alt+j');
    await window.terminal().shows('touch dist/app.js');
    await window.terminal().press('ControlOrMeta+Alt+j');
    await window.terminal().shows('Reply: Summarise the changelog');
    await shell.reaches(done.id, { unread: false });
    await eventually(async () => assert.equal(await badge().textContent(), '1'));

    await window.command('Notifications: Clear All Notifications');
    await shell.json('vtell', [done.id, '--wait', 'once more']);
    await window.terminal().shows('Reply: once more');
    await shell.reaches(done.id, { state: 'waiting', unread: false });
    assert.equal(await window.notification('has finished').count(), 0);
  });

  posixTest('an agent that is typed into a terminal becomes a session there', async () => {
    await window.command('Terminal: Create New Terminal');
    const terminal = window.terminal('panel');
    await terminal.shows('$');
    await terminal.say('codex "typed by hand"');
    await terminal.shows('Reply: typed by hand');
    await treeHas(/typed by hand \(waiting · codex\)/);
    await shell.json('vtell', ['typed by hand', '--wait', 'a report']);
    await terminal.shows('Reply: a report');
    await window.command('Terminal: Kill All Terminals');
  });

  test('200 messages arrive once each and in order, through kills of the server and reloads', async () => {
    const recipients = [];
    for (const agent of ['claude', 'codex'])
      for (const view of ['terminal', 'chat'])
        recipients.push((await shell.spawn(agent, 'hello there', ['--view', view, '--wait'])).id);
    const senders = await Promise.all([0, 1, 2, 3, 4].map((index) => world.shell(`Sender ${index}`)));
    const first = world.model.requests.length;
    const expected = (sender, recipient) =>
      Array.from({ length: 10 }, (_, round) => `${sender} to ${recipient} #${round}`);
    let seed = 7;
    const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

    // Each fault lets some more messages go, so that every one strikes while others are on their way.
    const faults = ['reload', 'kill', 'kill', 'reload', 'kill', 'kill', 'reload', 'kill', 'kill', 'reload'];
    let round = -1;
    const sending = senders.map(async (sender, index) => {
      for (let own = 0; own < faults.length; own++) {
        await until('the next round', () => round >= own, 120_000);
        for (const [at, id] of recipients.entries()) await sender.json('vtell', [id, expected(index, at)[own]]);
      }
    });
    for (const fault of faults) {
      round++;
      await sleep(random() * 1200);
      if (fault === 'reload') await window.reload();
      else killIfAlive((await world.velaJson(['doctor'])).server.pid);
    }
    await Promise.all(sending);

    for (const [at, id] of recipients.entries()) {
      await until('the queue to empty', async () => (await shell.json('vrefer', [id])).total >= 102, 120_000);
      const heard = (await shell.json('vrefer', [id])).messages.filter(({ from }) => from);
      assert.equal(heard.length, 50);
      for (const [index, sender] of senders.entries())
        assert.deepEqual(
          heard.filter(({ from }) => from.id === sender.id).map(({ text }) => text),
          expected(index, at),
        );
    }
    const prompts = world.model.requests.slice(first).map(({ prompt }) => prompt);
    assert.deepEqual([prompts.length, new Set(prompts).size], [200, 200]);
  });
});
