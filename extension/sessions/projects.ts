import { execFile } from 'node:child_process';
import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { ifMissing } from '../platform/failures';
import { notAFolder } from '../protocol/errors';

/** The folder's real path, by which agents know it too. */
export async function existingFolder(path: string): Promise<string> {
  const stats = await stat(path).catch(ifMissing(undefined));
  if (!stats?.isDirectory()) throw notAFolder(path);
  return realpath(path);
}

/** A repository with all its worktrees is one project, named by its main checkout. Any other folder is its own. */
export async function projectOf(folder: string): Promise<string> {
  // The server may have been started from a git hook, whose variables would point git elsewhere.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_')));
  const args = ['-C', folder, 'rev-parse', '--git-common-dir', '--git-dir', '--show-toplevel'];
  const answer = await promisify(execFile)('git', args, { env, windowsHide: true }).catch(() => undefined);
  const [common, own, top] = answer?.stdout.split('\n', 3).map((path) => resolve(folder, path)) ?? [];
  if (!common || !top) return folder;
  if (common === own) return top;
  return basename(common) === '.git' ? dirname(common) : common;
}
