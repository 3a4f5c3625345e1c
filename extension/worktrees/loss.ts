import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Environment } from '../platform/environment';
import { ifMissing } from '../platform/failures';
import { worktreeIs } from '../protocol/errors';
import { GRAPH_FOLDER } from '../protocol/graph';
import type { Loss } from '../protocol/worktree';
import { gitDirOf, openCheckouts, snapshotOf, statusOf, within } from './checkouts';
import { commitLines, commitOf, currentBranch, freeBranch, git, tryGit } from './git';
import { inRepository } from './making';
import type { Checkout, WorktreeRecord } from './worktreeStore';

const HELD = ['--branches', '--tags', '--remotes'];

/** A checkout's HEAD, which the repository knows even when the folder has gone. */
async function headOf(
  { path }: WorktreeRecord,
  { folder, repository }: Checkout,
  env: Environment,
): Promise<string | undefined> {
  const gitDir = await gitDirOf(repository, join(path, folder));
  return gitDir && commitOf(inRepository(repository, env), `worktrees/${basename(gitDir)}/HEAD`);
}

/** Those that would go with the checkout and, for the top, with its branch. */
async function unheldCommits(worktree: WorktreeRecord, checkout: Checkout, env: Environment): Promise<string[]> {
  if (!existsSync(checkout.repository)) return [];
  const place = inRepository(checkout.repository, env);
  const tips = [
    await headOf(worktree, checkout, env),
    checkout.folder ? undefined : await commitOf(place, `refs/heads/${worktree.branch}`),
  ].flatMap((tip) => tip ?? []);
  if (tips.length === 0) return [];
  const held = checkout.folder ? [...HELD, checkout.commit] : [`--exclude=${worktree.branch}`, ...HELD];
  const lines = await commitLines(place, ...tips, '--not', ...held);
  return lines.map((line) => (checkout.folder ? `${line} (in ${checkout.folder})` : line));
}

/** By the time of any change, which a file that is moved in gets too. A package manager's caches do not count. */
async function hasChangedSince(path: string, time: number): Promise<boolean> {
  const stats = basename(path) === 'node_modules' ? undefined : await lstat(path).catch(ifMissing(undefined));
  if (!stats?.isDirectory()) return stats !== undefined && stats.ctimeMs > time;
  for (const name of await readdir(path)) if (await hasChangedSince(join(path, name), time)) return true;
  return false;
}

const isProvided = async ({ path, provided }: WorktreeRecord, entry: string): Promise<boolean> =>
  provided.entries.includes(entry) && !(await hasChangedSince(join(path, entry), provided.at));

/** What exists only in the worktree, and would go with it. */
export async function lossOf(worktree: WorktreeRecord, env: Environment): Promise<Loss> {
  const loss: Omit<Loss, 'mark'> = { edited: [], untracked: [], commits: [], unsavable: [] };
  const checkouts = await openCheckouts(worktree, env);
  if (existsSync(worktree.path) && checkouts[0]?.folder !== '')
    loss.unsavable.push('the whole folder, which git no longer knows');
  for (const checkout of checkouts) {
    if (existsSync(join(checkout.gitDir, 'locked')))
      throw worktreeIs(worktree.branch ?? '', 'is locked. Run "git worktree unlock" first');
    const status = await statusOf(checkout, '--ignored=matching');
    const placed = (paths: string[]): string[] => paths.map((path) => within(checkout, path));
    loss.edited = loss.edited.concat(placed(status.edited));
    for (const path of placed(status.untracked)) (path.endsWith('/') ? loss.unsavable : loss.untracked).push(path);
    const ignored = status.ignored.filter((path) => !path.startsWith(`${GRAPH_FOLDER}/`));
    for (const path of placed(ignored)) if (!(await isProvided(worktree, path))) loss.unsavable.push(path);
    if (existsSync(join(checkout.gitDir, 'modules'))) loss.unsavable.push('the submodules that were initialised in it');
  }
  for (const checkout of worktree.checkouts)
    loss.commits = loss.commits.concat(await unheldCommits(worktree, checkout, env));
  return { ...loss, mark: createHash('sha256').update(JSON.stringify(loss)).digest('hex').slice(0, 8) };
}

/** Puts each checkout's uncommitted files, and commits that no branch has, into a branch of their own. */
export async function saveWork(worktree: WorktreeRecord, env: Environment): Promise<Checkout[]> {
  const open = await openCheckouts(worktree, env);
  const saveOne = async (checkout: Checkout): Promise<Checkout> => {
    const place = inRepository(checkout.repository, env);
    const files = open.find(({ folder }) => folder === checkout.folder);
    const head = await headOf(worktree, checkout, env);
    if (!head) return checkout;
    const { edited = [], untracked = [] } = files ? await statusOf(files) : {};
    const snapshot = files && edited.length + untracked.length > 0 ? await snapshotOf(files) : head;
    if ((await commitLines(place, snapshot, '--not', ...HELD, checkout.commit)).length === 0) return checkout;
    const branch = await freeBranch(place, `vela-saved/${basename(worktree.path)}`);
    await git(place, 'branch', '--no-track', branch, snapshot);
    return { ...checkout, saved: { branch, head, snapshot, wasOn: files ? await currentBranch(files) : null } };
  };
  return Promise.all(worktree.checkouts.map(saveOne));
}

/** Deletes the branch of a worktree that has gone. With `unlessUnmerged` it stays if it has commits of its own. True if it stays. */
export async function dropBranch(
  { repository, branch }: WorktreeRecord,
  unlessUnmerged: boolean,
  env: Environment,
): Promise<boolean> {
  const place = inRepository(repository, env);
  const tip = existsSync(repository) && (await commitOf(place, `refs/heads/${branch}`));
  if (!tip) return false;
  const others = [`--exclude=${branch}`, '--exclude=vela-saved/*', ...HELD];
  if (unlessUnmerged && (await commitLines(place, tip, '--not', ...others)).length > 0) return true;
  // Git refuses if the user has it checked out elsewhere.
  return (await tryGit(place, 'branch', '--delete', '--force', branch ?? '')).code !== 0;
}
