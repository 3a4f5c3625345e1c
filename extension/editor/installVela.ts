import { constants } from 'node:fs';
import { access, lstat, mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import which from 'which';
import { searchPath, type Environment } from '../platform/environment';
import { ifMissing } from '../platform/failures';
import type { Paths } from '../platform/paths';
import { foreignVela } from '../protocol/errors';
import { shellQuote } from '../protocol/variables';

const MARK = 'Installed by the Vela Sessions extension.';
const isWindows = process.platform === 'win32';

const isWritable = (folder: string): Promise<boolean> =>
  access(folder, constants.W_OK).then(
    () => true,
    () => false,
  );

async function isOurs(path: string): Promise<boolean> {
  const stats = await lstat(path).catch(ifMissing(undefined));
  return !stats || (stats.isFile() && stats.size < 4096 && (await readFile(path, 'utf8')).includes(MARK));
}

async function chooseFolder(env: Environment, onPath: string[]): Promise<string> {
  if (isWindows) return join(env.LOCALAPPDATA ?? join(homedir(), 'AppData', 'Local'), 'Microsoft', 'WindowsApps');
  const own = join(homedir(), '.local', 'bin');
  for (const folder of [own, join(homedir(), 'bin')]) if (onPath.includes(folder)) return folder;
  return process.platform === 'darwin' && (await isWritable('/usr/local/bin')) ? '/usr/local/bin' : own;
}

/** Writes a `vela` that hands over to the data folder's, which every update keeps current. */
export async function installVela(paths: Paths, env: Environment): Promise<{ path: string; isOnPath: boolean }> {
  const onPath = searchPath(env).filter((folder) => folder !== paths.bin);
  const path = join(await chooseFolder(env, onPath), isWindows ? 'vela.cmd' : 'vela');
  const found = await which('vela', { path: onPath.join(isWindows ? ';' : ':'), nothrow: true });
  for (const existing of [path, found ?? path]) if (!(await isOurs(existing))) throw foreignVela(existing);
  const text = isWindows
    ? `@echo off\r\nrem ${MARK}\r\n"${join(paths.bin, 'vela.cmd').replaceAll('%', '%%')}" %*\r\n`
    : `#!/bin/sh\n# ${MARK}\nexec ${shellQuote(join(paths.bin, 'vela'))} "$@"\n`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text, { mode: 0o755 });
  return { path, isOnPath: onPath.includes(dirname(path)) };
}
