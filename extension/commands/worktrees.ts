import * as z from 'zod/mini';
import { plainText, plural } from '../platform/plainText';
import { mergeConflicts, usage, wouldLoseWork } from '../protocol/errors';
import { lossLines, mergeLines, overlapLines } from '../protocol/wording';
import type { Changes, Merge, Removal, Worktree } from '../protocol/worktree';
import type { SessionRecord } from '../sessions/sessions';
import type { WorktreeRecord } from '../worktrees/worktreeStore';
import { velaCommand, type Context } from './command';
import { flag, optional, parameter } from './parameters';
import { table } from './style';

const SHOWN_ITEMS = 50;

const worktree = parameter(
  '[worktree]',
  "its branch, its folder or a session in it; this directory's by default",
  z._default(z.string(), '.'),
);

const named = (reference: string, { host, request, caller }: Context<SessionRecord | undefined>): WorktreeRecord =>
  host.worktrees.resolve(reference, request.cwd, caller);

export const listWorktrees = velaCommand({
  name: 'vela worktrees list',
  summary: 'List the worktrees, with how many files each has changed and which of them a sibling has changed too.',
  parameters: {},
  examples: ['vela worktrees list'],
  async run(_input, { host: { worktreeStore, overview } }): Promise<{ worktrees: Worktree[] }> {
    // One that cannot be read has no count, and "changes" says why.
    for (const each of worktreeStore.all()) await overview.look(each).catch(() => undefined);
    return { worktrees: worktreeStore.all().map((each) => overview.describe(each)) };
  },
  text({ worktrees }, _input, style) {
    const rows = worktrees.map(({ branch, base, state, changedFiles, port, path }) =>
      [branch, base.slice(0, 40), state, String(changedFiles ?? ''), String(port), path].map(plainText),
    );
    const warnings = worktrees.flatMap((each) =>
      overlapLines(each).map((line) => style('yellow', plainText(`${each.branch}: ${line}`))),
    );
    return rows.length === 0
      ? 'no worktrees'
      : [table(style, ['BRANCH', 'BASE', 'STATE', 'CHANGED', 'PORT', 'FOLDER'], rows), ...warnings].join('\n');
  },
});

export const showChanges = velaCommand({
  name: 'vela worktrees changes',
  summary: 'List the files that differ from the merge base: committed, uncommitted and untracked.',
  parameters: { worktree },
  examples: ['vela worktrees changes vela/csv-export'],
  async run(input, context): Promise<Changes> {
    const target = named(input.worktree, context);
    const files = await context.host.overview.look(target);
    return { worktree: context.host.overview.describe(target), files };
  },
  text: ({ files }) =>
    files.map(({ change, path }) => `${change.padEnd(9)}${plainText(path)}`).join('\n') || 'no changes',
});

const OUTCOMES = {
  preview: 'Would merge',
  merged: 'Merged',
  'up-to-date': 'There is nothing to merge from',
  conflicts: 'Began to merge',
};

export const mergeWorktree = velaCommand({
  name: 'vela worktrees merge',
  summary: 'Merge a worktree into the branch that it was made from, or the other way. Conflicts are left in place.',
  parameters: {
    worktree,
    branch: optional('--branch <name>', 'another branch than its base'),
    inward: flag('--inward', 'merge that branch into the worktree instead'),
    preview: flag('--preview', 'show the commits, files and conflicts, and change nothing'),
    commit: optional('--commit <message>', "first commit the worktree's uncommitted work"),
    committedOnly: flag('--committed-only', 'leave its uncommitted work out'),
  },
  examples: [
    'vela worktrees merge csv-export --preview',
    'vela worktrees merge csv-export --commit "Add CSV export"',
    'vela worktrees merge --inward',
  ],
  async run({ worktree: reference, branch, inward, preview, commit, committedOnly }, context): Promise<Merge> {
    if (commit !== undefined && committedOnly) throw usage('choose --commit or --committed-only.');
    const wish = {
      branch,
      isInward: inward,
      isPreview: preview,
      commitMessage: commit,
      committedOnly,
      env: context.request.env,
    };
    const result = await context.host.review.merge(named(reference, context), wish, context.caller);
    if (result.outcome === 'conflicts') context.failWith(mergeConflicts(result.folder ?? ''));
    return result;
  },
  text: (result) =>
    [
      plainText(`${OUTCOMES[result.outcome]} ${result.from} into ${result.into}.`),
      ...mergeLines(result, SHOWN_ITEMS),
    ].join('\n'),
});

export const deleteWorktree = velaCommand({
  name: 'vela worktrees delete',
  summary:
    'Delete a worktree and its branch, and stop its idle agents. If anything would be lost, it lists that instead.',
  parameters: {
    worktree,
    preview: flag('--preview', 'list what exists only there, and change nothing'),
    save: flag('--save', 'first keep its uncommitted files and unmerged commits in branches'),
    discard: optional('--discard <mark>', 'lose exactly what was listed with this mark'),
  },
  examples: ['vela worktrees delete csv-export', 'vela worktrees delete csv-export --save'],
  async run({ worktree: reference, preview, save, discard }, context): Promise<Removal> {
    const result = await context.host.review.remove(named(reference, context), {
      isPreview: preview,
      save,
      discard,
      env: context.request.env,
    });
    if (!preview && !result.isRemoved)
      context.failWith(wouldLoseWork(result.loss.mark, result.loss.unsavable.length === 0));
    return result;
  },
  text({ worktree: { branch }, loss, isRemoved, kept }) {
    if (isRemoved)
      return plainText(
        `Deleted the worktree of ${branch}.${kept.length > 0 ? ` Its work is in ${plural(kept.length, 'branch', 'branches')}: ${kept.join(', ')}.` : ''}`,
      );
    return lossLines(loss).join('\n') || 'Nothing would be lost.';
  },
});

export const recreateWorktree = velaCommand({
  name: 'vela worktrees recreate',
  summary: 'Make a deleted worktree again, from its branch or else its base, with any work that was saved.',
  parameters: { worktree },
  examples: ['vela worktrees recreate vela/csv-export'],
  async run(input, context): Promise<{ worktree: Worktree }> {
    const { review, overview } = context.host;
    const target = named(input.worktree, context);
    await review.recreate(target, context.request.env);
    return { worktree: overview.describe(named(target.id, context)) };
  },
  text: ({ worktree: { branch, path, notes } }) => plainText([`Recreated ${branch} in ${path}`, ...notes].join('\n')),
});
