import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { startEditor } from '../support/editor';
import { writeFile } from '../support/files';
import { runProgram } from '../support/programs';
import { isWindows, systemEnvironment, whileHeld } from '../support/system';
import { eventually, until } from '../support/until';
import { World } from '../support/world';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

suite('the main job in VS Code', function () {
  // One working day: each test goes on from where the last left off.
  let world: World, editor, window;
  const sessions = async () => (await world.velaJson(['sessions', 'list'])).sessions;
  const named = async (name) => (await sessions()).find((session) => session.name === name);
  const treeIs = (expected, of = window) => eventually(async () => assert.deepEqual(await of.rows(), expected));
  const treeHas = (row) =>
    eventually(async () =>
      assert.ok(
        (await window.rows()).some((each) => each.trim().replace(/ · \d+ messages?.*\)$/, ')') === row),
        (await window.rows()).join('\n'),
      ),
    );

  suiteSetup(async () => {
    world = await World.create();
    // The editor was itself started by an agent, in a session (scenario 21).
    const env = {
      CLAUDECODE: '1',
      CLAUDE_CODE_CHILD_SESSION: '1',
      CLAUDE_CODE_SESSION_ID: 'aaaaaaaa-0000-4000-8000-000000000000',
      VELA_SESSION: 'gone',
    };
    editor = await startEditor(world, { env, settings: { 'workbench.colorTheme': 'Default Dark Modern' } });
    window = await editor.openWindow();
  });
  teardown(async function () {
    if (this.currentTest.state === 'failed') await window.screenshot(`failed ${this.currentTest.title.slice(0, 30)}`);
  });
  suiteTeardown(() => world.close());

  test('a newcomer sees the welcome view, and the server runs in the window', async () => {
    await window.showSessions();
    await window.page.getByRole('button', { name: 'Start Claude Code' }).waitFor();
    await window.screenshot('welcome');
    assert.equal((await world.call('server.info')).host, 'editor');

    await window.command('Vela: Get Started');
    await window.page.locator('.getting-started-step', { hasText: 'See who needs you' }).click();
    await window.webview('h2:text("Three states")');
    await window.screenshot('walkthrough');
    await window.command('View: Close All Editors');
  });

  test('Claude Code, started from the palette, spawns Codex, which uses the commands in its sandbox', async () => {
    await window.command('Vela: New Claude Code Session');
    await treeIs(['project', '  Claude Code (waiting · claude)']);
    await window.page.locator('.part.editor .xterm textarea:focus').waitFor({ state: 'attached' });
    await window.terminal().say('Plan the release');
    await window.terminal().shows('Reply: Plan the release');
    writeFile(
      join(world.project, 'check.sh'),
      'vstat | grep you; vrefer @parent --range :1 | tail -1; until [ -e go ]; do sleep 0.1; done; echo marmot-$((6*7))',
    );
    await window.terminal().say('run: vspawn --yes --codex --name Checks "run: sh check.sh"');
    await treeIs(['project', '  Plan the release (waiting · claude)', '    Checks (working · codex)']);
    assert.match(await window.statusItem.textContent(), /Vela\s+1 working\s+1 waiting/);
    assert.deepEqual(await window.tabs(), ['Plan the release']);
    await window.screenshot('spawned');

    writeFile(join(world.project, 'go'), '');
    await treeHas('Checks (waiting · codex)');
    await window.row('Checks').click();
    await window.terminal().shows(/working codex .*Checks \(you\)\nPlan the release\nmarmot-42/);
  });

  test('an ordinary terminal finds the answer, and becomes a session', async () => {
    await window.command('Terminal: Create New Terminal');
    const terminal = window.terminal('panel');
    await terminal.shows('$');
    await terminal.say('vsearch marmot');
    await terminal.shows(/Checks \w{8} · codex .*\n(.*\n)*.*assistant: [^]*marmot-42/);
    await treeHas('bash (running · shell)');
    await window.screenshot('searched');
  });

  test('vopen opens Markdown, an image, a line and a page, each in its viewer', async () => {
    const { page } = window;
    const terminal = window.terminal('panel');
    writeFile(join(world.project, 'my notes.md'), '# Rendered heading\n');
    writeFile(join(world.project, 'dot.png'), Buffer.from(PIXEL, 'base64'));
    writeFile(join(world.project, 'code.py'), 'pass  # a line\n'.repeat(200));
    const site = createServer((request, response) =>
      response.setHeader('content-type', 'text/html').end(`<p>Served ${request.url}</p>`),
    );
    await once(site.listen(0, '127.0.0.1'), 'listening');
    world.onClose(() => site.close());
    const inAFrame = (what, find) =>
      until(what, async () =>
        (
          await Promise.all(
            page.frames().map((frame) =>
              find(frame)
                .count()
                .catch(() => 0),
            ),
          )
        ).some(Boolean),
      );

    await terminal.say("clear; vopen 'my notes.md'");
    await inAFrame('rendered Markdown', (frame) => frame.locator('h1', { hasText: 'Rendered heading' }));
    await terminal.say('clear; vopen missing.txt dot.png ftp://host/file; echo code $?');
    await inAFrame('the image', (frame) => frame.locator('body.image img'));
    await terminal.shows(/there is no file .*missing.txt(.|\n)*ftp: addresses are not opened(.|\n)*code 1/);
    await terminal.say(`clear; vopen 'http://localhost:${(site.address() as any).port}/a/b?c=1'`);
    await inAFrame('the page', (frame) => frame.getByText(/^Served \/a\/b\?c=1/));
    await terminal.say('clear; vopen code.py:150:3');
    await page.locator('.monaco-editor .active-line-number', { hasText: '150' }).waitFor();
    await window.screenshot('opened');
    await page.locator('.tab', { hasText: 'code' }).click();
    await page.locator('.statusbar', { hasText: 'Ln 150, Col 3' }).waitFor();
    await window.command('View: Close All Editors in Group');
  });

  test('vspawn without --yes waits for a person, and its text stays text', async () => {
    const terminal = window.terminal('panel');
    await terminal.say("clear; vspawn 'see <a href=command:workbench.action.quit>here</a>'; echo code $?");
    let card = await window.webview('.approval');
    assert.match(await card.getByLabel('Task').inputValue(), /^see <a href/);
    assert.equal(await card.locator('a').count(), 0);
    assert.ok(
      await window.page.locator('.part.panel .xterm textarea:focus').count(),
      'the terminal keeps the keyboard',
    );
    await terminal.shows('Waiting for your answer under Approvals');
    await window.screenshot('confirm');
    await card.getByRole('button', { name: 'Cancel' }).click();
    await terminal.shows(/cancelled it(.|\n)*code 1/);
    await until('the card to close', () => card.isDetached());

    await terminal.say("clear; vspawn --name Asker 'approve: touch asked'");
    card = await window.webview('.approval');
    await card.getByRole('button', { name: 'Start' }).click();
    await terminal.shows('Started Asker');
  });

  test('a session that asks shows in the tree, the badge and the status bar, and is first in the picker', async () => {
    await treeHas('Asker (asking: permission · claude)');
    assert.match(await window.statusItem.textContent(), /1 asking/);
    await window.page.locator('.activitybar .badge-content', { hasText: '1' }).waitFor();
    await window.terminal('panel').say('clear; vstat');
    await window.terminal('panel').shows(/asking claude .*Asker \(permission: approve Bash: touch asked\)/);
    await window.statusItem.click();
    await eventually(async () =>
      assert.match(await window.page.locator('.quick-input-list .monaco-list-row.focused').textContent(), /^Asker/),
    );
    await window.screenshot('asking');
    await window.page.keyboard.press('Enter');
    await window.terminal().shows('Do you want to proceed?');
    await until(
      'the approval',
      async () => (
        await window.terminal().press('Enter'),
        await window.page.waitForTimeout(500),
        existsSync(join(world.project, 'asked'))
      ),
    );
    await treeHas('Asker (waiting · claude)');

    await window.contextMenu('Asker', 'Stop Session…');
    await treeHas('Asker (stopped · claude)');
    await eventually(async () => assert.deepEqual((await window.tabs()).sort(), ['Checks', 'Plan the release']));
  });

  test('three reloads mid-turn keep each pid, tab, screen and Shift+Enter (scenario 18)', async () => {
    const names = ['Checks', 'Plan the release'];
    const pids = async () => Promise.all(names.map(async (name) => (await named(name)).pid));
    const before = await pids();
    for (const [index, name] of names.entries()) {
      await window.row(name).click();
      await window.terminal().shows(index === 0 ? 'OpenAI Codex' : 'Started Checks');
      await window.terminal().say(`hold: gate${index}`);
      await window.terminal().shows(whileHeld(index === 0 ? 'codex' : 'claude', `gate${index}`));
    }
    for (let round = 0; round < 3; round++) {
      await window.reload();
      await window.terminal('panel').shows('approve Bash: touch asked');
      // VS Code saves the layout of its own terminals half a second late, and loses them to a reload before that.
      await window.page.waitForTimeout(2000);
      await eventually(async () => assert.deepEqual((await window.tabs()).sort(), names));
    }
    assert.deepEqual(await pids(), before);
    await eventually(async () => assert.equal((await world.call('server.info')).host, 'editor'));

    for (const [index, name] of names.entries()) {
      await window.page.locator('.tab', { hasText: name }).click();
      const terminal = window.terminal();
      await terminal.shows(whileHeld(index === 0 ? 'codex' : 'claude', `gate${index}`));
      world.model.release(`gate${index}`);
      await terminal.shows(`Released gate${index}`);
      await treeHas(`${name} (waiting · ${index === 0 ? 'codex' : 'claude'})`);
      await terminal.type(`upper${index}`);
      await window.page.waitForTimeout(300);
      await terminal.press('Shift+Enter');
      await terminal.say(`lower${index}`);
      await until('a prompt of two lines', () =>
        world.model.requests.some(({ prompt }) => prompt === `upper${index}\nlower${index}`),
      );
    }
    assert.equal(world.model.requests.filter(({ prompt }) => prompt.startsWith('hold:')).length, 2);

    // The terminal that became a session is still that session.
    await window.terminal('panel').say('clear; vstat | grep you');
    await window.terminal('panel').shows('bash (you)');
    assert.equal((await sessions()).filter(({ agent }) => agent === null).length, 1);
  });

  test('a second window mirrors a session, types into it, and takes over the server', async () => {
    const [first, second] = [window, await editor.openWindow()];
    window = second;
    await second.showSessions();
    await until('its tabs to come', async () => (await second.tabs()).length === 2);
    await second.row('Plan the release').click();
    await second.terminal().shows('lower1');
    await second.terminal().say('from the second window');
    await first.terminal().shows('Reply: from the second window');

    const [owner, { pid }] = [await world.serverPid(), await named('Plan the release')];
    await first.page.close();
    await until('the second window to serve', async () => {
      const info = await world.call('server.info');
      return info.pid !== owner && info.host === 'editor';
    });
    await window.terminal().say('still here');
    await window.terminal().shows('Reply: still here');
    assert.equal((await named('Plan the release')).pid, pid);
  });

  test('a session is renamed, resumed and stopped with its children, and a shell is started', async () => {
    await window.theme('Light Modern', 'vs');
    await window.contextMenu('Plan the release', 'Rename Session…');
    await window.page.locator('.quick-input-widget input').first().fill('Release $(bug)');
    await window.page.keyboard.press('Enter');
    await treeHas('Release $(bug) (waiting · claude)');
    await window.command('Vela: Resume Session…');
    await window.pick('Asker');
    await window.terminal().shows('approve: touch asked');
    await window.command('Vela: New Shell Session');
    await treeHas('Shell (running · shell)');
    await window.screenshot('light');

    await window.contextMenu('Release', 'Stop Session and Its Children…');
    await treeHas('Release $(bug) (stopped · claude)');
    await treeHas('Checks (stopped · codex)');
    assert.equal((await named('Asker')).live, true);
  });

  test("Install 'vela' command never overwrites another's, and its own works from any terminal", async () => {
    const folder = isWindows
      ? join(world.env.LOCALAPPDATA, 'Microsoft', 'WindowsApps')
      : join(world.home, '.local', 'bin');
    const installed = writeFile(join(folder, 'vela'), '#!/bin/sh\necho another program\n', 0o755);
    await window.command("Vela: Install 'vela' command");
    await window.notification('was not installed by this extension').waitFor();
    assert.match(readFileSync(installed, 'utf8'), /another program/);

    rmSync(installed);
    await window.command("Vela: Install 'vela' command");
    await window.notification(`Installed ${installed}`).waitFor();
    const env = { ...systemEnvironment(world.home, []), TEST_WORLD: world.folder };
    assert.match((await runProgram(installed, ['shell', '--', 'vstat'], { env, cwd: world.home })).out, /Asker/);
  });
});
