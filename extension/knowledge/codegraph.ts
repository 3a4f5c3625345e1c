import spawn from 'cross-spawn';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { satisfies } from 'semver';
import type { Environment } from '../platform/environment';
import { ifMissing } from '../platform/failures';
import { asObject, asString, parseJson } from '../platform/json';
import { keepTail } from '../platform/lines';
import type { Paths } from '../platform/paths';
import { oneLine } from '../platform/plainText';
import { findProgram } from '../platform/programs';
import { cannotInstallGraph } from '../protocol/errors';

// Finding and installing @colbymchenry/codegraph. What we need is its bundle: a folder with a Node and the library.

export const CODEGRAPH_VERSION = '1.6.1';
const PACKAGE = '@colbymchenry/codegraph';
const BUNDLE = `${PACKAGE}-${process.platform}-${process.arch}`;
const INSTALL_MS = 15 * 60_000;

export const nodeOf = (bundle: string): string => join(bundle, process.platform === 'win32' ? 'node.exe' : 'node');

const ownFolder = ({ home }: Paths): string => join(home, 'codegraph', CODEGRAPH_VERSION);

async function isUsable(bundle: string): Promise<boolean> {
  const manifest = await readFile(join(bundle, 'lib', 'package.json'), 'utf8').catch(ifMissing(''));
  const version = asString(asObject(parseJson(manifest)).version) ?? '';
  return satisfies(version, `^${CODEGRAPH_VERSION}`) && existsSync(nodeOf(bundle));
}

/** The one that we installed, else that of a `codegraph` on PATH, if its version will do. */
export async function findCodegraph(paths: Paths, env: Environment): Promise<string | undefined> {
  const program = findProgram('codegraph', env);
  const folder = program && dirname(await realpath(program));
  // As its installer, a local npm, a global npm and npm on Windows lay it out.
  const layouts = ['..', `../../${BUNDLE}`, `node_modules/${BUNDLE}`, `node_modules/${PACKAGE}/node_modules/${BUNDLE}`];
  const theirs = folder ? layouts.map((layout) => join(folder, layout)) : [];
  for (const bundle of [join(ownFolder(paths), 'node_modules', BUNDLE), ...theirs])
    if (await isUsable(bundle)) return bundle;
  return undefined;
}

/** With the user's own npm, so that their registry and proxy apply. It appears whole or not at all. */
export async function installCodegraph(paths: Paths, env: Environment): Promise<string> {
  const wanted = `${PACKAGE}@${CODEGRAPH_VERSION}`;
  const npm = findProgram('npm', env);
  if (!npm) throw cannotInstallGraph(wanted, 'npm is not on PATH');
  const folder = ownFolder(paths);
  // Older versions, and what a server that died has left.
  await rm(dirname(folder), { recursive: true, force: true, maxRetries: 3 });
  await mkdir(dirname(folder));
  const cwd = await mkdtemp(`${folder}.partial-`);
  try {
    await writeFile(join(cwd, 'package.json'), '{ "private": true }\n');
    const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error', '--prefix', cwd];
    const child = spawn(npm, ['install', ...flags, `${BUNDLE}@${CODEGRAPH_VERSION}`], {
      ...{ cwd, env, timeout: INSTALL_MS, windowsHide: true },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const said = child.stderr && keepTail(child.stderr);
    await once(child, 'close');
    if (child.exitCode !== 0 || !(await isUsable(join(cwd, 'node_modules', BUNDLE))))
      throw cannotInstallGraph(wanted, oneLine(said?.() || 'npm failed', 400));
    await rename(cwd, folder);
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
  return join(folder, 'node_modules', BUNDLE);
}
