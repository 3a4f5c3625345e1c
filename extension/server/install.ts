import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { ifMissing } from '../platform/failures';
import type { Paths } from '../platform/paths';
import { ownRuntime, type Runtime } from '../platform/runtime';
import { dataFolderUnusable } from '../protocol/errors';
import { currentRuntimeFile } from '../protocol/startServer';
import { hookProgram, pathKeeper } from '../protocol/variables';
import { commandShims, hookShim, pathKeeperScript, standInShims } from './shims';

const isNeeded = (path: string): boolean =>
  basename(dirname(path)) === 'prebuilds'
    ? basename(path) === `${process.platform}-${process.arch}`
    : basename(path) !== 'editor';

async function writeIfDifferent(path: string, text: string): Promise<void> {
  if ((await readFile(path, 'utf8').catch(ifMissing(''))) !== text) await writeFileAtomic(path, text, { mode: 0o700 });
}

async function install(paths: Paths): Promise<Runtime> {
  const own = ownRuntime();
  const build = (await readFile(join(own.folder, 'build-id'), 'utf8')).trim();
  const runtime = { node: own.node, folder: join(paths.runtimes, build) };
  if (!existsSync(runtime.folder)) {
    const unfinished = `${runtime.folder}.partial`;
    await cp(own.folder, unfinished, { recursive: true, filter: isNeeded });
    await rename(unfinished, runtime.folder);
  }
  for (const folder of [paths.bin, paths.standIns]) await mkdir(folder, { recursive: true });
  await Promise.all([
    writeIfDifferent(currentRuntimeFile(paths), JSON.stringify(runtime)),
    writeIfDifferent(hookProgram(paths), hookShim(paths, runtime)),
    writeIfDifferent(pathKeeper(paths), pathKeeperScript(paths)),
    ...[...commandShims(paths, runtime)].map(([name, text]) => writeIfDifferent(join(paths.bin, name), text)),
    ...standInShims(paths).map(([name, text]) => writeIfDifferent(join(paths.standIns, name), text)),
  ]);
  return runtime;
}

/** Copies our code under the data folder and points the shims at it, so that an update breaks no live session. */
export const installRuntime = (paths: Paths): Promise<Runtime> =>
  install(paths).catch((error: unknown) => Promise.reject(dataFolderUnusable(paths.home, error)));

/** Only for when no session is live, since any of them may run on an earlier copy. */
export async function pruneRuntimes(paths: Paths, current: Runtime): Promise<void> {
  for (const entry of await readdir(paths.runtimes, { withFileTypes: true })) {
    const folder = join(paths.runtimes, entry.name);
    // Windows refuses to delete what is still loaded; the next server tries again.
    if (entry.isDirectory() && folder !== current.folder) await rm(folder, { recursive: true }).catch(() => undefined);
  }
}
