import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { startEditor } from '../support/editor';
import { eventually } from '../support/until';
import { World } from '../support/world';

suite('what the editor does not start', () => {
  let world: World;
  setup(async () => (world = await World.create()));
  teardown(() => world.close());

  test('anything, in a workspace that is not trusted', async () => {
    const editor = await startEditor(world, { settings: { 'security.workspace.trust.enabled': true } });
    const window = await editor.openWindow({ trusted: false });
    await window.showSessions();
    await window.page.getByText('Vela Sessions starts nothing in a workspace that is not trusted.').first().waitFor();
    await window.screenshot('untrusted');
    await window.command('Vela: New Codex Session');
    await window.notification('until you trust this workspace').waitFor();
    assert.equal(existsSync(world.paths.home), false);

    await window.page.getByRole('button', { name: 'Manage Workspace Trust' }).click();
    await window.page
      .getByRole('button', { name: /^Trust\b/ })
      .first()
      .click();
    await window.ready();
    await eventually(async () => assert.equal((await world.call('server.info')).host, 'editor'));
  });

  test('any of 40 stopped sessions until it is opened, though all can be read and searched (scenario 20)', async function () {
    this.timeout(300_000);
    const shell = await world.shell();
    await world.configure();
    for (let first = 0; first < 40; first += 4)
      await Promise.all(
        [0, 1, 2, 3].map(async (offset) => {
          const { id } = await shell.spawn(offset % 2 ? 'codex' : 'claude', `topic number${first + offset} wombat`);
          await shell.answer(id);
          await world.velaJson(['sessions', 'stop', id]);
        }),
      );
    await world.velaJson(['stop']);

    const editor = await startEditor(world, { settings: { 'vela.terminal.commands': false } });
    const window = await editor.openWindow();
    await window.showSessions();
    await window.row('topic number39').waitFor();
    const live = async () =>
      (await world.velaJson(['sessions', 'list'])).sessions
        .filter((each) => each.live && each.agent)
        .map(({ name }) => name);
    assert.equal((await world.velaJson(['shell', '--', 'vsearch', 'wombat', '--limit', '50'])).results.length, 40);
    assert.match((await world.vela(['shell', '--', 'vrefer', 'number17'])).out, /Reply: topic number17/);
    assert.deepEqual(await live(), []);

    await window.command('Vela: Resume Session…');
    await window.pickSession('number38');
    await window.terminal().shows('Reply: topic number38');
    assert.deepEqual(await live(), ['topic number38 wombat']);

    // With vela.terminal.commands off, only a shell session has the commands.
    await window.command('Terminal: Create New Terminal');
    await window.terminal('panel').shows('$');
    await window.terminal('panel').say('vstat');
    await window.terminal('panel').shows('vstat: command not found');
    await window.command('Vela: New Shell Session');
    await eventually(async () => assert.equal(await window.terminal('panel').text(), '$'));
    await window.terminal('panel').say('vstat | grep you');
    await window.terminal('panel').shows('Shell (you)');
  });
});
