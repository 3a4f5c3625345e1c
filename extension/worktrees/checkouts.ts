import { existsSync } from 'node:fs';
import { copyFile, mkdtemp, readdir, readFile, rm, stat, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment } from '../platform/environment';
import { ifMissing } from '../platform/failures';
import { noCommit, noRepository, worktreeIs } from '../protocol/errors';
import { commitOf, currentBranch, fields, git, tryGit, type Place } from './git';
import type { Checkout, Source, WorktreeRecord } from './worktreeStore';

/** For a commit that only keeps work safe, which must not fail for want of a name or a key. */
const AS_VELA = ['-c', 'user.name=Vela Sessions', '-c', 'user.email=vela@localhost'];

export type OpenCheckout = Checkout & Place & { gitDir: string };

export interface Status {
  edited: string[];
  untracked: string[];
  ignored: string[];
  conflicted: string[];
}

export async function sourceAt(cwd: string, project: string, env: Environment): Promise<Source> {
  const place = { cwd, env };
  const [where, commit] = await Promise.all([
    tryGit(place, 'rev-parse', '--git-common-dir', '--show-toplevel', '--show-prefix'),
    commitOf(place, 'HEAD'),
  ]);
  const [repository = '', top = '', subfolder = ''] = where.out.split('\n');
  if (where.code !== 0) throw noRepository(cwd, where.said);
  if (!commit) throw noCommit(top);
  return {
    project,
    repository: resolve(cwd, repository),
    top: resolve(top),
    subfolder,
    commit,
    base: await currentBranch(place),
  };
}

/** A linked worktree's own git folder, by the repository's word and not the worktree's. */
export async function gitDirOf(repository: string, folder: string): Promise<string | undefined> {
  for (const name of await readdir(join(repository, 'worktrees')).catch(ifMissing([]))) {
    const gitDir = join(repository, 'worktrees', name);
    const pointer = await readFile(join(gitDir, 'gitdir'), 'utf8').catch(ifMissing(''));
    if (resolve(gitDir, pointer.replace(/\r?\n$/, '')) === join(folder, '.git')) return gitDir;
  }
  return undefined;
}

/** Those that are on disk and that git still knows: the top first, each submodule after its parent. */
export async function openCheckouts({ path, checkouts }: WorktreeRecord, env?: Environment): Promise<OpenCheckout[]> {
  const opened = checkouts.map(async (checkout) => {
    const cwd = join(path, checkout.folder);
    const gitDir = existsSync(cwd) ? await gitDirOf(checkout.repository, cwd) : undefined;
    return gitDir ? [{ ...checkout, cwd, gitDir, env }] : [];
  });
  return (await Promise.all(opened)).flat();
}

export async function requireCheckouts(
  worktree: WorktreeRecord,
  env?: Environment,
): Promise<[OpenCheckout, ...OpenCheckout[]]> {
  const { state, branch, slug, path } = worktree;
  if (state === 'removed' || state === 'removing')
    throw worktreeIs(branch ?? slug, 'has been deleted. Recreate it first');
  if (state !== 'ready') throw worktreeIs(branch ?? slug, 'is still being set up');
  const [top, ...submodules] = await openCheckouts(worktree, env);
  if (top?.folder !== '') throw worktreeIs(branch ?? slug, `is no longer at ${path}. Delete it, then recreate it`);
  return [top, ...submodules];
}

export const within = ({ folder }: Pick<Checkout, 'folder'>, path: string): string =>
  folder ? `${folder}/${path}` : path;

/** It does not look inside submodules, whose `.git` files are not to be trusted. */
export async function statusOf(place: Place, ...options: string[]): Promise<Status> {
  const flags = ['--porcelain', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=dirty'];
  const entries = fields(await git(place, 'status', ...flags, ...options));
  const marked = (pattern: RegExp): string[] =>
    entries.filter((each) => pattern.test(each)).map((each) => each.slice(3));
  return {
    edited: marked(/^[^?!]/),
    untracked: marked(/^\?/),
    ignored: marked(/^!/),
    conflicted: marked(/^(.?U|AA|DD)/),
  };
}

/** Stages every change but repositories that an agent has cloned inside, which would become empty links. */
export async function stageAll(checkout: OpenCheckout): Promise<void> {
  const nested = (await statusOf(checkout)).untracked.filter((path) => path.endsWith('/'));
  await git(checkout, 'add', '--all', '--', '.', ...nested.map((path) => `:(exclude,literal)${path}`));
}

/** A commit of the files as they are now, on top of HEAD. It changes no file, index or ref. */
export async function snapshotOf(checkout: OpenCheckout): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'vela-index-'));
  try {
    const scratch = { ...checkout, indexFile: join(folder, 'index') };
    const index = join(checkout.gitDir, 'index');
    const writtenAt = Math.floor((await stat(index)).mtimeMs / 1000);
    await copyFile(index, scratch.indexFile);
    // Git trusts a file's size and time only if the index is newer, so a copy with a later time would hide edits.
    await utimes(scratch.indexFile, writtenAt, writtenAt);
    await stageAll(scratch);
    const tree = await git(scratch, 'write-tree');
    return await git(
      checkout,
      ...AS_VELA,
      'commit-tree',
      '--no-gpg-sign',
      '-p',
      'HEAD',
      '-m',
      'Uncommitted work',
      tree,
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
