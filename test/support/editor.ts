import { resolveCliArgsFromVSCodeExecutablePath } from '@vscode/test-electron';
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { _electron, chromium } from 'playwright-core';
import { vsix } from '../../scripts/programs';
import { codeServerFolders, installCodeServer } from '../../scripts/rig';
import { writeFile } from './files';
import { runProgram } from './programs';
import { isWindows } from './system';
import { until } from './until';
import { Workbench } from './workbench';
import { AGENT_SETTINGS, type World } from './world';

const VIEWPORT = { width: 1400, height: 860 };

const QUIET_WORKBENCH = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  // A page gets the keyboard back a moment after the palette closes, which would close the picker that follows.
  'workbench.quickOpen.closeOnFocusLost': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'chat.disableAIFeatures': true,
  'security.workspace.trust.enabled': false,
  'security.workspace.trust.startupPrompt': 'never',
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'git.enabled': false,
  'remote.autoForwardPorts': false,
  'window.dialogStyle': 'custom',
  'window.menuStyle': 'custom',
  'terminal.integrated.gpuAcceleration': 'off',
  'terminal.integrated.localEchoEnabled': 'off',
  'terminal.integrated.initialHint': false,
  'terminal.integrated.confirmOnKill': 'never',
};

async function install(program, args, env) {
  const { code, out, err } = await runProgram(program, [...args, '--install-extension', vsix], { env });
  assert.equal(code, 0, out + err);
}

async function startCodeServer(world: World, folder, env) {
  const { node, script } = installCodeServer();
  await install(node, [script, ...codeServerFolders(folder)], env);
  const flags = [
    '--auth',
    'none',
    '--bind-addr',
    '127.0.0.1:0',
    '--disable-telemetry',
    '--disable-update-check',
    '--disable-getting-started-override',
  ];
  const server = world.start(node, [script, ...codeServerFolders(folder), ...flags], { env });
  let printed = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (chunk) => (printed += chunk));
  const [, url] = await until('code-server', () => /listening on (http:\/\/\S+?)\/?\s/.exec(printed));
  const browser = await chromium.launch({ executablePath: process.env.TEST_CHROMIUM });
  world.onClose(() => browser.close());
  const context = await browser.newContext({ viewport: VIEWPORT });
  return async () => {
    const page = await context.newPage();
    await page.goto(`${url}/?folder=${encodeURIComponent(world.project)}`);
    return page;
  };
}

async function startDesktop(world: World, folder, env) {
  const executablePath = process.env.TEST_DESKTOP;
  const folders = [
    '--user-data-dir',
    join(folder, 'data'),
    '--extensions-dir',
    join(folder, 'extensions'),
    '--no-sandbox',
  ];
  const [cli] = resolveCliArgsFromVSCodeExecutablePath(executablePath);
  const shown = { ...env, DISPLAY: process.env.DISPLAY ?? '', XAUTHORITY: process.env.XAUTHORITY ?? '' };
  await install(cli, folders, shown);
  const app = await _electron.launch({
    executablePath,
    env: shown,
    args: [...folders, '--password-store=basic', '--use-inmemory-secretstorage', world.project],
  });
  world.onClose(() => app.close());
  let first: Workbench;
  return async () => {
    if (!first) return (first = new Workbench(await app.firstWindow())).page;
    const [page] = await Promise.all([
      app.waitForEvent('window'),
      first.command('Workspaces: Duplicate As Workspace in New Window'),
    ]);
    return page;
  };
}

/**
 * A real VS Code with the packaged extension. As when it is started from the desktop,
 * the agents are not on its PATH: only the user's shell knows where they are. On Windows every program has the same PATH.
 */
export async function startEditor(world: World, { settings = {}, env = {} } = {}) {
  const folder = join(world.folder, 'editor');
  const gitBash = isWindows && {
    'terminal.integrated.profiles.windows': { bash: { path: world.env.CLAUDE_CODE_GIT_BASH_PATH } },
    'terminal.integrated.defaultProfile.windows': 'bash',
  };
  const all = { ...QUIET_WORKBENCH, ...gitBash, 'vela.agents': AGENT_SETTINGS, ...settings };
  writeFile(join(folder, 'data', 'User', 'settings.json'), JSON.stringify(all));
  // A remote editor, which code-server is, takes machine-scoped settings from a file of their own.
  const ours = Object.entries(all).filter(([name]) => name.startsWith('vela.'));
  writeFile(join(folder, 'data', 'Machine', 'settings.json'), JSON.stringify(Object.fromEntries(ours)));
  writeFile(join(world.home, '.bash_profile'), '. ~/.bashrc\n');
  const ownPath = isWindows ? '' : `PATH=${world.agents}:${world.bin}:$PATH`;
  writeFile(join(world.home, '.bashrc'), `case $- in *i*) ;; *) return ;; esac\n${ownPath}\nPS1='$ '\n`);
  const editorEnv = {
    ...world.env,
    ...(!isWindows && { PATH: '/usr/bin:/bin' }),
    ...{ EXTENSIONS_GALLERY: '{}', BASH_SILENCE_DEPRECATION_WARNING: '1', ...env },
  };
  const openPage = await (process.env.TEST_DESKTOP ? startDesktop : startCodeServer)(world, folder, editorEnv);
  return {
    async openWindow({ trusted = true } = {}) {
      const window = new Workbench(await openPage());
      await window.ready(trusted);
      return window;
    },
  };
}
