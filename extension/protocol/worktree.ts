import * as z from 'zod/mini';

const paths = z.array(z.string());

export const Worktree = z.object({
  id: z.string(),
  path: z.string(),
  branch: z.string(),
  /** The branch that it was made from or, if HEAD was detached, the commit. */
  base: z.string(),
  commit: z.string(),
  port: z.int(),
  project: z.string(),
  /** The session that it was made for, which may have been erased since. */
  sessionId: z.string(),
  state: z.enum(['making', 'setting-up', 'ready', 'removed']),
  /** The job that ran the setup command. */
  setupJob: z.nullable(z.string()),
  /** What could not be brought along. */
  notes: z.array(z.string()),
  /** Null until it has been looked at. */
  changedFiles: z.nullable(z.int()),
  /** The files that a sibling has changed too. */
  overlaps: z.array(z.object({ branch: z.string(), files: paths, count: z.int() })),
});
export type Worktree = z.infer<typeof Worktree>;

export const ChangedFile = z.object({
  path: z.string(),
  change: z.enum(['added', 'modified', 'deleted', 'renamed']),
  /** Where it was at the merge base, in which repository's commit. */
  original: z.optional(z.object({ path: z.string(), checkout: z.string(), commit: z.string() })),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

export const Changes = z.object({ worktree: Worktree, files: z.array(ChangedFile) });
export type Changes = z.infer<typeof Changes>;

export const Merge = z.object({
  from: z.string(),
  into: z.string(),
  /** Where `into` is checked out, and so where conflicts are left. */
  folder: z.nullable(z.string()),
  outcome: z.enum(['preview', 'merged', 'up-to-date', 'conflicts']),
  commits: paths,
  files: paths,
  /** In the worktree. */
  uncommitted: paths,
  /** Null in a preview if git is too old to tell. */
  conflicts: z.nullable(paths),
});
export type Merge = z.infer<typeof Merge>;

/** What exists only in a worktree. */
export const Loss = z.object({
  edited: paths,
  untracked: paths,
  /** Held by no other branch, tag or remote. */
  commits: paths,
  /** What git cannot save: ignored files that setup did not make, and nested repositories. */
  unsavable: paths,
  /** Names exactly this list, so that a choice to discard it covers nothing more. */
  mark: z.string(),
});
export type Loss = z.infer<typeof Loss>;

export const Removal = z.object({
  worktree: Worktree,
  loss: Loss,
  isRemoved: z.boolean(),
  /** The branches that hold what it had. */
  kept: paths,
});
export type Removal = z.infer<typeof Removal>;
