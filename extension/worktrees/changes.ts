import type { Environment } from '../platform/environment';
import { badRequest, gitFailed } from '../protocol/errors';
import type { ChangedFile } from '../protocol/worktree';
import { requireCheckouts, within, type OpenCheckout } from './checkouts';
import { fields, git, tryGit } from './git';
import { inRepository } from './making';
import type { WorktreeRecord } from './worktreeStore';

const GITLINK = '160000';

async function changesIn(checkout: OpenCheckout, commit: string): Promise<ChangedFile[]> {
  const [diff, untracked] = await Promise.all([
    git(checkout, 'diff', '--raw', '-z', '--find-renames', '--no-ext-diff', '--ignore-submodules=dirty', commit, '--'),
    git(checkout, 'ls-files', '-z', '--others', '--exclude-standard'),
  ]);
  const files = new Map<string, ChangedFile>();
  const parts = fields(diff);
  for (let at = 0; at < parts.length;) {
    const [oldMode, newMode, , , letters = ''] = (parts[at++] ?? '').slice(1).split(' ');
    const before = parts[at++] ?? '';
    const path = within(checkout, letters.startsWith('R') ? (parts[at++] ?? '') : before);
    const change = ({ A: 'added', D: 'deleted', R: 'renamed' } as const)[letters.charAt(0)] ?? 'modified';
    const original = change === 'added' ? undefined : { path: before, checkout: checkout.folder, commit };
    if (oldMode !== GITLINK && newMode !== GITLINK) files.set(path, { path, change, original });
  }
  for (const path of fields(untracked).map((each) => within(checkout, each))) {
    const original = files.get(path)?.original;
    if (!path.endsWith('/')) files.set(path, { path, change: original ? 'modified' : 'added', original });
  }
  return [...files.values()];
}

/** From the merge base to the files as they are now: committed, uncommitted and untracked alike. */
export async function changesOf(worktree: WorktreeRecord, env?: Environment): Promise<ChangedFile[]> {
  const [top, ...submodules] = await requireCheckouts(worktree, env);
  const found =
    worktree.base === null ? undefined : await tryGit(top, 'merge-base', 'HEAD', `refs/heads/${worktree.base}`);
  const mergeBase = found?.code === 0 ? found.out : worktree.commit;
  const pinned = async ({ folder, commit }: OpenCheckout): Promise<string> => {
    const { code, out } = await tryGit(top, 'rev-parse', '--verify', '--quiet', `${mergeBase}:${folder}`);
    return code === 0 ? out : commit;
  };
  const all = await Promise.all([
    changesIn(top, mergeBase),
    ...submodules.map(async (each) => changesIn(each, await pinned(each))),
  ]);
  return all.flat().sort((a, b) => (a.path < b.path ? -1 : 1));
}

export async function originalBytes(
  { checkouts }: WorktreeRecord,
  { checkout, commit, path }: NonNullable<ChangedFile['original']>,
): Promise<Buffer> {
  const repository = checkouts.find(({ folder }) => folder === checkout)?.repository;
  if (!repository || !/^[\da-f]+$/.test(commit)) throw badRequest('that is no file of this worktree');
  const { code, bytes, said } = await tryGit(inRepository(repository), 'cat-file', 'blob', `${commit}:${path}`);
  if (code !== 0) throw gitFailed('cat-file', said);
  return bytes;
}
