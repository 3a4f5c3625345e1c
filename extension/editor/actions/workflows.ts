import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { flowText, isOver } from '../../protocol/wording';
import { inertLabel } from '../notices';
import { folderFor } from '../pickers';
import { confirm, type Action, type Parts } from './action';

/** Starting and stopping workflows, and the cards. */
export function workflowActions({ connection, model, approvals }: Parts): Record<string, Action> {
  const compose =
    (isWorkflow: boolean): Action =>
    async (node) => {
      const cwd = await folderFor(node);
      if (cwd !== undefined) await approvals.compose(cwd, isWorkflow);
    };

  /** The argument is the node of a planner or of a task. */
  async function stopWorkflow(node: string | undefined): Promise<void> {
    const items = model.workflows
      .filter((each) => !isOver(each))
      .map((target) => ({ target, label: inertLabel(target.name), description: flowText(target) }));
    if (items.length === 0) return void vscode.window.showInformationMessage('No workflow is under way.');
    const target =
      model.task(node) ??
      model.workflowPlannedBy(node) ??
      (await vscode.window.showQuickPick(items, { title: 'Stop Workflow' }))?.target;
    const detail = 'It cannot be started again. Its sessions are interrupted, and their work stays where it is.';
    if (target && (await confirm(`Stop “${target.name}”?`, detail, 'Stop')))
      await connection.call('workflows.stop', { id: randomUUID(), target: target.id });
  }

  return {
    newWorktreeSession: compose(false),
    newWorkflow: compose(true),
    stopWorkflow,
    stopTask: stopWorkflow,
    showApprovals: () => approvals.show(),
  };
}
