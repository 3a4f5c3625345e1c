import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Environment } from '../platform/environment';
import { cannotMerge, gitFailed } from '../protocol/errors';
import type { Merge } from '../protocol/worktree';
import { gitDirOf, requireCheckouts, snapshotOf, stageAll, statusOf, within, type OpenCheckout } from './checkouts';
import { commitLines, commitOf, currentBranch, fields, git, tryGit, type Place } from './git';
import type { WorktreeRecord } from './worktreeStore';

export interface MergeWish {
  /** The other branch; the base by default. */
  branch?: string;
  /** The other branch goes into the worktree, not the worktree into it. */
  isInward: boolean;
  isPreview: boolean;
  /** What to do with the worktree's uncommitted work. */
  commitMessage?: string;
  committedOnly: boolean;
  env: Environment;
  /** Throws if an agent is at work in the folder. */
  checkQuiet(folder: string): void;
}

async function checkoutOf(
  branch: string,
  { repository }: WorktreeRecord,
  top: OpenCheckout,
): Promise<Place | undefined> {
  const entries = (await git(top, 'worktree', 'list', '--porcelain')).split('\n\n').map((entry) => entry.split('\n'));
  const [line] = entries.find((lines) => lines.includes(`branch refs/heads/${branch}`)) ?? [];
  const cwd = line && resolve(line.slice('worktree '.length));
  return cwd && existsSync(cwd) ? { cwd, gitDir: await gitDirOf(repository, cwd), env: top.env } : undefined;
}

/** The merged tree and its conflicts, with no file touched. Git can tell from 2.38 on. */
async function rehearse(
  place: Place,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] } | undefined> {
  const { code, out } = await tryGit(
    place,
    'merge-tree',
    '--write-tree',
    '--name-only',
    '--no-messages',
    '-z',
    ours,
    theirs,
  );
  const [tree, ...conflicts] = fields(out);
  return code <= 1 && tree ? { tree, conflicts } : undefined;
}

async function checkNoMergeIn(place: Place): Promise<void> {
  const { conflicted } = await statusOf(place, '--untracked-files=no');
  if (conflicted.length > 0) throw cannotMerge(`these conflicts in ${place.cwd} must be resolved first`, conflicted);
  if (await commitOf(place, 'MERGE_HEAD')) throw cannotMerge(`a merge in ${place.cwd} is waiting to be committed`);
}

async function uncommittedIn(checkouts: OpenCheckout[]): Promise<string[]> {
  const lists = checkouts.map(async (checkout) => {
    const { edited, untracked } = await statusOf(checkout);
    return [...edited, ...untracked.filter((path) => !path.endsWith('/'))].map((path) => within(checkout, path));
  });
  return (await Promise.all(lists)).flat();
}

/** Submodules first, so that their parents record the new commits. */
async function commitAll(checkouts: OpenCheckout[], message: string): Promise<void> {
  for (const checkout of checkouts.toReversed()) {
    if ((await uncommittedIn([checkout])).length === 0) continue;
    await stageAll(checkout);
    await git(checkout, 'commit', '--quiet', '--message', message);
  }
}

/** For a branch that is checked out nowhere, and so has no place for conflicts. */
async function mergeUnseen(
  top: OpenCheckout,
  into: string,
  ours: string,
  theirs: string,
  message: string,
): Promise<void> {
  let merged = theirs;
  if ((await tryGit(top, 'merge-base', '--is-ancestor', ours, theirs)).code !== 0) {
    const { tree, conflicts = [] } = (await rehearse(top, ours, theirs)) ?? {};
    if (!tree || conflicts.length > 0)
      throw cannotMerge(`${into} is not checked out. Check it out, or merge it into the worktree first`, conflicts);
    merged = await git(top, 'commit-tree', '-p', ours, '-p', theirs, '-m', message, tree);
  }
  await git(top, 'update-ref', '-m', message, `refs/heads/${into}`, merged, ours);
}

/** Merges a worktree's HEAD and another branch, either way. Conflicts are left in place. */
export async function merge(worktree: WorktreeRecord, wish: MergeWish): Promise<Merge> {
  const { isInward, isPreview, commitMessage, committedOnly } = wish;
  const checkouts = await requireCheckouts(worktree, wish.env);
  const [top] = checkouts;
  const other = wish.branch ?? worktree.base;
  if (other === null) throw cannotMerge('it was made from a detached HEAD, so name the branch with --branch');
  const [theirs, ownName, uncommitted] = await Promise.all([
    commitOf(top, `refs/heads/${other}`),
    currentBranch(top),
    uncommittedIn(checkouts),
  ]);
  if (!theirs) throw cannotMerge(`there is no branch ${other}. Name another with --branch`);
  if (other === ownName) throw cannotMerge(`${other} is the worktree's own branch`);
  const place = isInward ? top : await checkoutOf(other, worktree, top);
  for (const each of new Set([top, place ?? top])) {
    wish.checkQuiet(each.cwd);
    await checkNoMergeIn(each);
  }
  const isCommitting = uncommitted.length > 0 && !committedOnly;
  if (isCommitting && !isPreview) {
    if (commitMessage === undefined)
      throw cannotMerge('the worktree has uncommitted work. Pass --commit <message>, or --committed-only', uncommitted);
    await commitAll(checkouts, commitMessage);
  }

  const head = await git(top, 'rev-parse', 'HEAD');
  const own = isCommitting && isPreview ? await snapshotOf(top) : head;
  const ownLabel = ownName ?? `the detached HEAD of ${worktree.branch}`;
  const [from, into] = isInward ? [other, ownLabel] : [ownLabel, other];
  const [source, target] = isInward ? [theirs, own] : [own, theirs];
  const [commits, files] = await Promise.all([
    commitLines(top, isInward ? `${head}..${theirs}` : `${theirs}..${head}`),
    git(top, 'diff', '--name-only', '-z', '--no-ext-diff', `${target}...${source}`, '--').then(fields),
  ]);
  const report = {
    from,
    into,
    folder: place?.cwd ?? null,
    commits,
    files,
    uncommitted: isCommitting && !isPreview ? [] : uncommitted,
  };
  if (isPreview)
    return { ...report, outcome: 'preview', conflicts: (await rehearse(top, target, source))?.conflicts ?? null };
  if (commits.length === 0) return { ...report, outcome: 'up-to-date', conflicts: [] };

  const message = `Merge ${from} into ${into}`;
  if (!place) await mergeUnseen(top, into, target, source, message);
  const name = isInward || ownName ? `refs/heads/${from}` : source;
  const done =
    place &&
    (await tryGit(place, 'merge', '--quiet', '--no-edit', '--no-overwrite-ignore', '--message', message, name));
  if (!done || done.code === 0) return { ...report, outcome: 'merged', conflicts: [] };
  const { conflicted } = await statusOf(place, '--untracked-files=no');
  if (conflicted.length === 0) throw gitFailed('merge', done.said || done.out);
  return { ...report, outcome: 'conflicts', conflicts: conflicted };
}
