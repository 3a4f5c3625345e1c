import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { errorCode } from '../../platform/failures';
import { asObject, asString } from '../../platform/json';
import { forgetEnvironment, userEnvironment } from '../launchContext';
import { inertNotice, showFailure } from '../notices';
import type { Action, Parts } from './action';
import { codeGraphActions } from './codeGraph';
import { historyActions } from './history';
import { jobActions } from './jobs';
import { knowledgeActions } from './knowledge';
import { runningActions } from './running';
import { scheduleActions } from './schedules';
import { workflowActions } from './workflows';
import { worktreeActions } from './worktrees';

const CONNECT_WAIT_MS = 20_000;
const WALKTHROUGH = 'vela-sessions.vela-sessions#start';

/** Registers each action as the command `vela.<name>`. */
export function registerActions(parts: Parts): vscode.Disposable {
  async function installCommand(): Promise<void> {
    const { installVela } = await import('../installVela');
    const { path, isOnPath } = await installVela(parts.paths, await userEnvironment());
    const advice = isOnPath ? '' : ` Add ${dirname(path)} to your PATH to use it in any terminal.`;
    void vscode.window.showInformationMessage(inertNotice(`Installed ${path}.${advice}`));
  }

  const skills = (verb: string) => async (): Promise<void> => {
    const result = await parts.connection.run(`vela skills ${verb}`, [], { env: await userEnvironment() });
    void vscode.window.showInformationMessage(inertNotice(asString(asObject(result).summary) ?? ''));
  };

  async function run(action: Action, argument: unknown): Promise<void> {
    try {
      await parts.model.changed.until(() => parts.model.isLoaded, CONNECT_WAIT_MS);
      await action(asString(argument));
    } catch (error) {
      // The user may now install the agent, and that may change PATH.
      if (errorCode(error) === 'agent-missing') forgetEnvironment();
      showFailure(error);
    }
  }

  const actions = Object.entries({
    ...runningActions(parts),
    ...jobActions(parts),
    ...worktreeActions(parts),
    ...workflowActions(parts),
    ...codeGraphActions(parts),
    ...knowledgeActions(parts),
    ...scheduleActions(parts),
    commentOnLines: () => parts.comments.commentOnSelection(),
    ...historyActions(parts),
    installCommand,
    getStarted: () => vscode.commands.executeCommand('workbench.action.openWalkthrough', WALKTHROUGH, false),
    ...{ installSkills: skills('install'), reinstallSkills: skills('install'), removeSkills: skills('remove') },
  });
  return vscode.Disposable.from(
    ...actions.map(([name, action]) =>
      vscode.commands.registerCommand(`vela.${name}`, (argument: unknown) => run(action, argument)),
    ),
  );
}
