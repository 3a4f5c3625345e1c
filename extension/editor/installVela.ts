import { constants } from 'node:fs';
import { access, lstat, mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { searchPath, withSearchPath, type Environment } from '../platform/environment';
import { ifMissing } from '../platform/failures';
import { localAppData, type Paths } from '../platform/paths';
import { findProgram } from '../platform/programs';
import { pathRules } from '../platform/system';
import { batchFile, powerShellScript } from '../platform/windowsScripts';
import { foreignVela } from '../protocol/errors';
import { shellQuote } from '../protocol/variables';

const MARK = 'Installed by the Vela Sessions extension.';

const isWritable = (folder: string): Promise<boolean> =>
  access(folder, constants.W_OK).then(
    () => true,
    () => false,
  );

async function isOurs(path: string): Promise<boolean> {
  const stats = await lstat(path).catch(ifMissing(undefined));
  return !stats || (stats.isFile() && stats.size < 4096 && (await readFile(path, 'utf8')).includes(MARK));
}

export async function commandFolder(env: Environment, home: string, system = process.platform): Promise<string> {
  const path = pathRules(system);
  if (system === 'win32') return path.join(localAppData(env, home), 'Microsoft', 'WindowsApps');
  const own = path.join(home, '.local', 'bin');
  for (const folder of [own, path.join(home, 'bin')]) if (searchPath(env, system).includes(folder)) return folder;
  return system === 'darwin' && (await isWritable('/usr/local/bin')) ? '/usr/local/bin' : own;
}

/** The files of a `vela` that hands over to the data folder's, which every update keeps current. */
export function commandFiles({ bin, system }: Paths): [name: string, text: string][] {
  const target = pathRules(system).join(bin, 'vela');
  const script: [string, string] = ['vela', `#!/bin/sh\n# ${MARK}\nexec ${shellQuote(target)} "$@"\n`];
  if (system !== 'win32') return [script];
  const batch = batchFile(MARK, { variables: { VELA_PROGRAM: `${target}.cmd` } }, '"%VELA_PROGRAM%" %*');
  return [script, ['vela.cmd', batch], ['vela.ps1', powerShellScript(MARK)]];
}

export async function installVela(paths: Paths, env: Environment): Promise<{ path: string; isOnPath: boolean }> {
  const onPath = searchPath(env).filter((folder) => folder !== paths.bin);
  const folder = await commandFolder(env, homedir());
  const files = commandFiles(paths).map(([name, text]) => ({ path: join(folder, name), text }));
  const found = findProgram('vela', withSearchPath(env, onPath));
  for (const path of [...files.map((file) => file.path), ...(found ? [found] : [])])
    if (!(await isOurs(path))) throw foreignVela(path);
  await mkdir(folder, { recursive: true });
  for (const { path, text } of files) await writeFile(path, text, { mode: 0o755 });
  return { path: join(folder, 'vela'), isOnPath: onPath.includes(folder) };
}
