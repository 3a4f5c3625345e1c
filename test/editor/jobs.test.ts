import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ChatPanel } from '../support/chatPanel';
import { startEditor } from '../support/editor';
import { writeFile } from '../support/files';
import { slashed } from '../support/system';
import { eventually, until } from '../support/until';
import type { Workbench } from '../support/workbench';
import { World, type Shell } from '../support/world';

suite('jobs in VS Code', () => {
  let world: World, shell: Shell, window: Workbench;
  const treeHas = (pattern) => eventually(async () => assert.match((await window.rows()).join('\n'), pattern));
  const jobsItem = () => window.page.locator('.statusbar-item[id$="vela.jobs"]');
  const logShows = (text) => window.terminal('panel').shows(text);
  const gate = (name) => slashed(join(world.folder, name));
  const waitingFor = (name) => `until [ -e ${gate(name)} ]; do sleep 0.05; done`;

  suiteSetup(async () => {
    world = await World.create();
    writeFile(
      join(world.home, '.claude', 'settings.json'),
      JSON.stringify({ permissions: { allow: ['Bash(vrun:*)'] } }),
    );
    const settings = {
      'workbench.colorTheme': 'Default Dark Modern',
      'vela.notifications.when': 'never',
      'chat.disableAIFeatures': false,
      'chat.agentsControl.enabled': 'hidden',
    };
    window = await (await startEditor(world, { settings })).openWindow();
    await window.showSessions();
    shell = await world.shell();
    await window.row('Test shell').waitFor();
  });
  teardown(async function () {
    if (this.currentTest.state === 'failed') await window.screenshot(`failed ${this.currentTest.title.slice(0, 30)}`);
  });
  suiteTeardown(() => world.close());

  test("an agent's job shows in the tree, the status bar and the chat, with a live log and Stop", async () => {
    writeFile(join(world.home, 'serve.sh'), `echo listening; ${waitingFor('request')}; echo GET /health; sleep 600`);
    const task = 'run: vrun --background web sh ../serve.sh';
    const { id } = await shell.spawn('claude', task, ['--view', 'chat', '--name', 'Serve the app', '--wait']);
    await treeHas(/Serve the app \(waiting.*\n +web \(sh \.\.\/serve\.sh\)/);
    assert.match(await jobsItem().textContent(), /1 job/);
    const chat = await ChatPanel.open(window, 'Serve the app');
    await chat.button('Show Log of web').click();
    await logShows('listening');
    writeFile(gate('request'), '');
    await logShows('GET /health');
    await window.screenshot('jobs dark');
    await window.theme('Light Modern', 'vs');
    await window.screenshot('jobs light');

    await chat.button('Stop web').click();
    await logShows('was killed');
    await jobsItem().waitFor({ state: 'hidden' });
    await shell.reaches(id, { state: 'waiting', jobs: [] });
    await chat.send('what now?');
    await chat.finishes('Reply: what now?');
    assert.match(JSON.stringify(world.model.requests.at(-1).body), /The user has stopped your job/);
  });

  test('a job and a turn go on through three reloads, and the job has its true exit code (scenario 18)', async () => {
    const { id } = await shell.spawn('claude', 'hold: turn', ['--name', 'In a turn']);
    await until('the turn', () => world.model.isHolding('turn'));
    const { pid } = await shell.status(id);
    const building = shell.run('vrun', ['build', 'sh', '-c', `echo once; ${waitingFor('built')}; exit 7`]);
    await treeHas(/ build \(sh -c/);
    for (let count = 0; count < 3; count++) await window.reload();
    await window.row('echo once').click();
    await logShows('once');
    writeFile(gate('built'), '');
    await logShows('exited with code 7');
    assert.equal((await building).code, 7);
    const { state, exitCode, tail } = await shell.json('vrun', ['--status', 'build']);
    assert.deepEqual({ state, exitCode, tail }, { state: 'exited', exitCode: 7, tail: 'once\n' });
    world.model.release('turn');
    await shell.reaches(id, { state: 'waiting', pid });
    assert.deepEqual(readdirSync(world.project), ['.git']);
  });

  test("VS Code's own MCP support starts our server and finds its tools", async () => {
    await window.command('MCP: List Servers');
    await window.pick('Vela Sessions');
    await window.pick('Start Server');
    // The panel that opens by itself may show another log, if the server's did not exist yet.
    await until('its log', async () => {
      await window.command('MCP: List Servers');
      await window.pick('Vela Sessions');
      await window.pick('Show Output');
      await window.page
        .locator('.part.panel .view-line', { hasText: 'Discovered 13 tools' })
        .waitFor({ timeout: 8000 });
      return true;
    });
  });
});
