import { join } from 'node:path';
import * as vscode from 'vscode';
import { plural } from '../../platform/plainText';
import { isNothingLost, lossLines, mergeLines } from '../../protocol/wording';
import type { Merge, Worktree } from '../../protocol/worktree';
import { userEnvironment } from '../launchContext';
import { loadSchemas } from '../loadSchemas';
import { inertLabel, inertNotice } from '../notices';
import { worktreeText } from '../workItems';
import { showChanges } from '../worktreeDiff';
import { busy, type Action, type Parts } from './action';

const LISTED = 8;
const MAX_OPENED_CONFLICTS = 10;
const [COMMIT, COMMITTED_ONLY, SAVE, SHOW_ALL] = [
  'Commit and Merge',
  'Merge Committed Work Only',
  'Save and Delete',
  'Show the Whole List',
];

const ask = (question: string, lines: string[], ...choices: string[]): Thenable<string | undefined> =>
  vscode.window.showWarningMessage(question, { modal: true, detail: lines.join('\n') }, ...choices);
const say = (text: string): void => void vscode.window.showInformationMessage(inertNotice(text));

/** Reviewing, merging and deleting worktrees. The argument is the node of a worktree, or of a session or task in one. */
export function worktreeActions({ connection, model }: Parts): Record<string, Action> {
  const onWorktree =
    (title: string, state: Worktree['state'], act: (worktree: Worktree) => unknown): Action =>
    async (node) => {
      const items = model.worktrees
        .filter((each) => each.state === state)
        .map((worktree) => ({
          worktree,
          label: inertLabel(worktree.branch),
          description: worktreeText(worktree),
          detail: inertLabel(worktree.path),
        }));
      if (node === undefined && items.length === 0) return say(`${title}: there is no such worktree.`);
      const worktree = model.worktreeOf(node) ?? (await vscode.window.showQuickPick(items, { title }))?.worktree;
      if (worktree) await act(worktree);
    };
  const run = (verb: string, { id }: Worktree, ...args: string[]): Thenable<unknown> =>
    busy('Running git', async () =>
      connection.run(`vela worktrees ${verb}`, [id, ...args], { env: await userEnvironment(), mayFail: true }),
    );

  async function showConflicts({ from, into, folder, conflicts }: Merge): Promise<void> {
    const files = conflicts ?? [];
    const text = `Merging ${from} into ${into} has left ${plural(files.length, 'conflict')} in ${folder}: ${files.join(', ')}. Resolve and commit, or abort the merge.`;
    if (!(await vscode.window.showWarningMessage(inertNotice(text), 'Open Conflicts'))) return;
    for (const file of files.slice(0, MAX_OPENED_CONFLICTS))
      await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(join(folder ?? '', file)), {
        preview: false,
      });
  }

  async function merge(
    worktree: Worktree,
    direction: string[],
    asksForBranch = worktree.base === worktree.commit,
  ): Promise<void> {
    const branch = asksForBranch
      ? await vscode.window.showInputBox({ title: `Merge ${worktree.branch}`, prompt: 'The other branch' })
      : worktree.base;
    if (!branch) return;
    const options = [...direction, `--branch=${branch}`];
    const preview = loadSchemas().Merge.parse(await run('merge', worktree, ...options, '--preview'));
    const { from, into, commits, uncommitted } = preview;
    if (commits.length === 0 && (uncommitted.length === 0 || direction.length > 0))
      return say(`${into} has all of ${from} already.`);
    const choices = uncommitted.length === 0 ? ['Merge'] : [COMMIT, ...(commits.length > 0 ? [COMMITTED_ONLY] : [])];
    const choice = await ask(`Merge ${from} into ${into}?`, mergeLines(preview, LISTED), ...choices);
    const value = model.get(worktree.sessionId)?.name;
    const message =
      choice === COMMIT
        ? await vscode.window.showInputBox({ title: 'Commit Message', value, ignoreFocusOut: true })
        : '';
    if (!choice || (choice === COMMIT && !message)) return;
    const result = loadSchemas().Merge.parse(
      await run('merge', worktree, ...options, message ? `--commit=${message}` : '--committed-only'),
    );
    if (result.outcome === 'conflicts') return showConflicts(result);
    const offer = direction.length === 0 && result.uncommitted.length === 0 ? ['Delete Worktree'] : [];
    if (await vscode.window.showInformationMessage(inertNotice(`Merged ${from} into ${into}.`), ...offer))
      await remove(worktree);
  }

  /** If the loss has grown since it was shown, nothing goes and the user is asked again. */
  async function remove(worktree: Worktree): Promise<void> {
    for (let { loss } = loadSchemas().Removal.parse(await run('delete', worktree, '--preview')); ;) {
      const [shown, whole] = [lossLines(loss, LISTED), lossLines(loss)];
      const canSave = !isNothingLost({ ...loss, unsavable: [] });
      const choices = isNothingLost(loss)
        ? ['Delete']
        : [...(canSave ? [SAVE] : []), 'Discard and Delete', ...(whole.join() === shown.join() ? [] : [SHOW_ALL])];
      const about = isNothingLost(loss) ? ['Nothing would be lost.'] : ['This exists only there.', ...shown];
      const choice = await ask(`Delete the worktree and branch ${worktree.branch}?`, about, ...choices);
      if (!choice) return;
      if (choice === SHOW_ALL)
        return void (await vscode.window.showTextDocument(
          await vscode.workspace.openTextDocument({ content: whole.join('\n') }),
        ));
      const result = loadSchemas().Removal.parse(
        await run('delete', worktree, `--discard=${loss.mark}`, ...(choice === SAVE ? ['--save'] : [])),
      );
      if (result.isRemoved)
        return result.kept.length > 0
          ? say(`The work of ${worktree.branch} is kept in ${result.kept.join(' and ')}.`)
          : undefined;
      loss = result.loss;
    }
  }

  return {
    showChanges: onWorktree('Show Changes', 'ready', (worktree) => showChanges(connection, worktree)),
    mergeWorktree: onWorktree('Merge Into Its Base', 'ready', (worktree) => merge(worktree, [])),
    mergeWorktreeInto: onWorktree('Merge Into Another Branch', 'ready', (worktree) => merge(worktree, [], true)),
    updateWorktree: onWorktree('Merge Its Base Into It', 'ready', (worktree) => merge(worktree, ['--inward'])),
    openWorktree: onWorktree('Open Folder', 'ready', ({ path }) =>
      vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(path), { forceNewWindow: true }),
    ),
    deleteWorktree: onWorktree('Delete Worktree', 'ready', remove),
    recreateWorktree: onWorktree('Recreate Worktree', 'removed', async (worktree) => {
      const { notes } = loadSchemas().Recreated.parse(await run('recreate', worktree)).worktree;
      if (notes.length > 0) say(notes.join(' '));
    }),
  };
}
