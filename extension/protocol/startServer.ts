import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { asObject, parseJson } from '../platform/json';
import type { Paths } from '../platform/paths';
import { bundlePath, ownRuntime, startDetached, type Runtime } from '../platform/runtime';
import { dataFolderUnusable } from './errors';

/** Many clients lose the same server at once; one start in this time serves them all. */
const START_INTERVAL_MS = 1500;

/** An import makes much short-lived garbage, for which V8 would otherwise take a hundred megabytes. */
const SERVER_FLAGS = ['--max-semi-space-size=8', '--heap-growing-percent=70', '--single-threaded-gc'];

export const currentRuntimeFile = (paths: Paths): string => join(paths.runtimes, 'current.json');
export const startingMark = (paths: Paths): string => join(paths.run, 'starting');

export function prepareDataFolder(paths: Paths): void {
  try {
    mkdirSync(paths.run, { recursive: true, mode: 0o700 });
    for (const folder of [paths.home, paths.run]) {
      accessSync(folder, constants.W_OK);
      if (statSync(folder).mode & 0o077) chmodSync(folder, 0o700);
    }
    paths.linkSocketFolder();
  } catch (error) {
    throw dataFolderUnusable(paths.home, error);
  }
}

/** A copy under the data folder may be older than the one that served last, so it defers to that one. */
function runtimeToStart(paths: Paths): Runtime {
  const own = ownRuntime();
  if (!own.folder.startsWith(paths.runtimes) || !existsSync(currentRuntimeFile(paths))) return own;
  const { node, folder } = asObject(parseJson(readFileSync(currentRuntimeFile(paths), 'utf8')));
  if (typeof node !== 'string' || typeof folder !== 'string') return own;
  return { node: existsSync(node) ? node : own.node, folder };
}

/** Starts a headless server, unless one is on its way. */
export function startServer(paths: Paths, given?: Runtime): void {
  prepareDataFolder(paths);
  const sinceLastStart = Date.now() - (statSync(startingMark(paths), { throwIfNoEntry: false })?.mtimeMs ?? 0);
  if (Math.abs(sinceLastStart) < START_INTERVAL_MS) return;
  try {
    writeFileSync(startingMark(paths), String(process.pid));
    const runtime = given ?? runtimeToStart(paths);
    startDetached(paths, runtime, [...SERVER_FLAGS, bundlePath(runtime, 'server'), '--on-demand']);
  } catch (error) {
    throw dataFolderUnusable(paths.home, error);
  }
}
