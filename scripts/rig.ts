import { downloadAndUnzipVSCode } from '@vscode/test-electron';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import which from 'which';
import { root, run, succeeds } from './programs';

const DESKTOP_VERSION = '1.139.1';
const UNPACKED_BY_SCRIPT = ['@anthropic-ai/claude-code', '@xai-official/grok', 'opencode-ai', 'bun', 'node'];
const QUIET = ['--no-audit', '--no-fund', '--loglevel=error'];
/** These lockfiles name only Linux x64's binaries: `npm ci` refuses them, and elsewhere npm would install none. */
const LOCKING = process.platform === 'linux' && process.arch === 'x64' ? '--no-save' : '--no-package-lock';
const FROM_LOCKFILE = ['install', LOCKING, '--ignore-scripts', ...QUIET];

/** Installs one of the packages under test/rig, unless its lockfile is the one that was installed last. */
function installOnce(name: string, install: (cwd: string) => void): string {
  const folder = join(root, 'test', 'rig', name);
  const stamp = join(folder, 'node_modules', '.installed');
  const wanted = readFileSync(join(folder, 'package-lock.json'), 'utf8');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return folder;
  console.log(`Installing ${name} in ${folder}`);
  install(folder);
  writeFileSync(stamp, wanted);
  return folder;
}

export function installAgents(): void {
  installOnce('agents', (cwd) => {
    run('npm', FROM_LOCKFILE, { cwd });
    // Grok's script would otherwise install into the user's own home.
    const env = { ...process.env, GROK_HOME: join(cwd, 'node_modules', '.grok') };
    run('npm', ['rebuild', ...UNPACKED_BY_SCRIPT, '--loglevel=error'], { cwd, env });
  });
  installOnce('codegraph', (cwd) => run('npm', FROM_LOCKFILE, { cwd }));
  systemProgram('python3', 'python3'); // for the protocol's example
  const hasSandbox =
    process.platform !== 'linux' || (systemProgram('bwrap', 'bubblewrap') && systemProgram('socat', 'socat'));
  if (!hasSandbox) console.log("Claude Code's sandbox needs bubblewrap and socat, so its test will fail without them.");
}

export interface CodeServer {
  node: string;
  script: string;
}

/** Its own install script wants a compiler and system libraries, for parts that the workbench runs without. */
export function installCodeServer(): CodeServer {
  const folder = installOnce('code-server', (cwd) => {
    run('npm', ['ci', '--ignore-scripts', ...QUIET], { cwd });
    run('npm', ['rebuild', 'node', '--loglevel=error'], { cwd });
    for (const part of ['lib/vscode', 'lib/vscode/extensions'])
      run('npm', ['install', '--omit=dev', '--ignore-scripts', '--legacy-peer-deps', ...QUIET], {
        cwd: join(cwd, 'node_modules/code-server', part),
      });
  });
  return {
    node: join(folder, 'node_modules/node/bin/node'),
    script: join(folder, 'node_modules/code-server/out/node/entry.js'),
  };
}

/** Where code-server keeps everything, so that it touches nothing of the user's. */
export const codeServerFolders = (folder: string): string[] => [
  ...['--config', join(folder, 'config.yaml')],
  ...['--user-data-dir', join(folder, 'data')],
  ...['--extensions-dir', join(folder, 'extensions')],
];

function installFromApt(...packages: string[]): boolean {
  if (process.getuid?.() !== 0 || !which.sync('apt-get', { nothrow: true })) return false;
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  return (
    succeeds('apt-get', ['update', '-qq'], { env }) &&
    succeeds('apt-get', ['install', '-y', '-qq', ...packages], { env, stdio: ['ignore', 'ignore', 'inherit'] })
  );
}

/** A program on PATH, installed from Debian's packages if it is missing and we may. */
export function systemProgram(name: string, debianPackage: string): string | null {
  const find = (): string | null =>
    which.sync(name, { nothrow: true, path: [process.env.PATH, '/usr/sbin', '/sbin'].join(delimiter) });
  return find() ?? (installFromApt(debianPackage) ? find() : null);
}

/** A program on PATH, or else from conda-forge where micromamba is at hand. */
export function condaProgram(name: string, condaPackage: string): string | null {
  const prefix = join(root, '.cache', 'conda', condaPackage);
  const find = (): string | null =>
    which.sync(name, { nothrow: true, path: [process.env.PATH, join(prefix, 'bin')].join(delimiter) });
  const create = ['create', '--quiet', '--yes', '--prefix', prefix, '--channel', 'conda-forge', condaPackage];
  return find() ?? (succeeds('micromamba', create) ? find() : null);
}

function findChromium(): string {
  const onPath = ['chromium', 'chromium-browser', 'google-chrome']
    .map((name) => which.sync(name, { nothrow: true }))
    .find(Boolean);
  if (onPath) return onPath;
  if (existsSync(chromium.executablePath())) return chromium.executablePath();
  // Debian's package comes before Playwright's download, because it brings the libraries that it needs.
  const fromApt = systemProgram('chromium', 'chromium');
  if (fromApt) return fromApt;
  if (succeeds('npx', ['playwright-core', 'install', '--no-shell', 'chromium'])) return chromium.executablePath();
  throw new Error('No Chromium was found, and none could be installed. Put one on PATH.');
}

/** The variables that tell tests which VS Code to drive: a desktop one where it can be had and shown, else code-server. */
export async function prepareEditor(): Promise<Record<string, string>> {
  const canShowWindows = process.platform !== 'linux' || Boolean(process.env.DISPLAY);
  if (canShowWindows && process.env.TEST_EDITOR !== 'code-server') {
    try {
      return {
        TEST_DESKTOP: await downloadAndUnzipVSCode({
          version: DESKTOP_VERSION,
          cachePath: join(root, '.cache', 'vscode'),
        }),
      };
    } catch (error) {
      if (process.env.TEST_EDITOR === 'desktop') throw error;
      console.log(`Desktop VS Code could not be downloaded (${String(error)}); using code-server.`);
    }
  }
  installCodeServer();
  return { TEST_CHROMIUM: findChromium() };
}

/** Runs a program with only loopback for a network, where the system lets us, so that no agent can call home. */
export function offline(command: string[]): string[] {
  const ip = process.platform === 'linux' ? systemProgram('ip', 'iproute2') : null;
  const unshare = [
    'unshare',
    process.getuid?.() === 0 ? '-n' : '-rn',
    'sh',
    '-c',
    `${ip} link set lo up && exec "$@"`,
    'sh',
  ];
  if (ip && succeeds('unshare', [...unshare.slice(1), 'true'], { stdio: 'ignore' })) return [...unshare, ...command];
  console.log('No network namespace can be made here, so the agents rely on their offline switches.');
  return command;
}
