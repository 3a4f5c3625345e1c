import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Environment } from '../platform/environment';
import { isWithin } from '../platform/paths';
import { gitDirOf, openCheckouts, within } from './checkouts';
import { commitOf, fields, git, tryGit, type Place } from './git';
import { copyFiles, includedFiles } from './ignoredFiles';
import type { Checkout, WorktreeRecord } from './worktreeStore';

/** One worker for each core. */
const PARALLEL = ['-c', 'checkout.workers=0'];

/** A submodule's git folder names a checkout that may have gone, and git would not start there. */
export const inRepository = (repository: string, env?: Environment): Place => ({
  cwd: repository,
  gitDir: repository,
  env,
});

/** A submodule that the user has not initialised has no repository, and stays empty as it is for them. */
async function submodulesOf(parent: Checkout, env: Environment): Promise<Checkout[]> {
  const place = inRepository(parent.repository, env);
  const declared = await tryGit(
    place,
    'config',
    '-z',
    `--blob=${parent.commit}:.gitmodules`,
    '--get-regexp',
    '^submodule\\..*\\.path$',
  );
  const found: Checkout[] = [];
  for (const entry of fields(declared.out)) {
    const [, name = '', path = ''] = /^submodule\.(.*)\.path\n(.*)$/.exec(entry) ?? [];
    const repository = join(parent.repository, 'modules', name);
    const [, commit] =
      /^160000 commit (\w+)\t/.exec((await tryGit(place, 'ls-tree', parent.commit, '--', path)).out) ?? [];
    if (!commit || !isWithin(repository, join(parent.repository, 'modules')) || !existsSync(repository)) continue;
    const checkout = { folder: within(parent, path), repository, commit };
    found.push(checkout, ...(await submodulesOf(checkout, env)));
  }
  return found;
}

/** Every checkout that the worktree is to have, so that they can be recorded before any exists. */
export async function planCheckouts(worktree: WorktreeRecord, branch: string, env: Environment): Promise<Checkout[]> {
  const { repository, base, isRemade, checkouts: earlier } = worktree;
  const place = inRepository(repository, env);
  const latest = async (): Promise<string | undefined> =>
    (await commitOf(place, `refs/heads/${branch}`)) ??
    (earlier[0]?.saved?.wasOn === branch ? await commitOf(place, earlier[0].saved.head) : undefined) ??
    (base === null ? undefined : commitOf(place, `refs/heads/${base}`));
  const top = { folder: '', repository, commit: (isRemade && (await latest())) || worktree.commit };
  const all = [top, ...(await submodulesOf(top, env))];
  return all.map((checkout) => ({
    ...checkout,
    saved: earlier.find(({ folder }) => folder === checkout.folder)?.saved,
  }));
}

/** Puts back what was saved when it was deleted, unless its branch has moved on since. */
async function restoreSaved(worktree: WorktreeRecord, env: Environment): Promise<string[]> {
  const notes: string[] = [];
  for (const checkout of await openCheckouts(worktree, env)) {
    if (!checkout.saved) continue;
    const { branch, head, wasOn, snapshot } = checkout.saved;
    const isGone = !(await commitOf(checkout, snapshot));
    if (isGone || (wasOn === worktree.branch && checkout.commit !== head)) {
      notes.push(
        `The work saved in ${branch} was not put back, since ${isGone ? 'git no longer has it' : `${wasOn} has moved`}.`,
      );
      continue;
    }
    if (wasOn !== worktree.branch) await git(checkout, 'checkout', '--quiet', '--detach', head);
    await git(checkout, 'read-tree', '-u', '--reset', snapshot);
    await git(checkout, 'reset', '--quiet');
  }
  return notes;
}

/** Makes the folders and copies the ignored files. Returns what could not be brought along. */
export async function makeCheckouts(worktree: WorktreeRecord, globs: string[], env: Environment): Promise<string[]> {
  const { path, top, subfolder, checkouts, isRemade } = worktree;
  const branch = worktree.branch ?? '';
  const notes: string[] = [];
  async function checkOut(): Promise<void> {
    await mkdir(dirname(path), { recursive: true });
    for (const { folder, repository, commit } of checkouts) {
      const place = inRepository(repository, env);
      const add = (...args: string[]): Promise<string> =>
        git(place, ...PARALLEL, 'worktree', 'add', '--quiet', ...args);
      if (!folder && isRemade && (await commitOf(place, `refs/heads/${branch}`))) await add(path, branch);
      else if (!folder) await add('--no-track', '-b', branch, path, commit);
      else if (await commitOf(place, commit)) await add('--detach', join(path, folder), commit);
      else notes.push(`The submodule ${folder} is empty, since its commit ${commit.slice(0, 8)} has not been fetched.`);
    }
  }
  const included = existsSync(top) ? await includedFiles({ cwd: top, env }, globs) : [];
  await checkOut();
  notes.push(...(await restoreSaved(worktree, env)), ...(await copyFiles(included, top, path)));
  await mkdir(join(path, subfolder), { recursive: true });
  return notes;
}

/** Removes the folder, and git's record of each checkout in it. Branches stay. */
export async function removeCheckouts({ path, checkouts }: WorktreeRecord): Promise<void> {
  const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await remove(path);
  for (const { folder, repository } of checkouts) {
    const gitDir = await gitDirOf(repository, join(path, folder));
    if (gitDir) await remove(gitDir);
  }
}
