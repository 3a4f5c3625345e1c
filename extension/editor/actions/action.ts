import * as vscode from 'vscode';
import type { Paths } from '../../platform/paths';
import type { SessionStatus } from '../../protocol/session';
import type { AgentTabs } from '../agentTabs';
import type { ApprovalsPanel } from '../approvalsPanel';
import type { Connection } from '../connection';
import type { ConversationPanels } from '../conversationPanels';
import type { JobLogs } from '../jobLogs';
import type { KnowledgeView } from '../kb/knowledgeView';
import type { RelationsView } from '../kb/relationsView';
import { pickSession } from '../pickers';
import type { ReviewComments } from '../reviewComments';
import type { SessionModel } from '../sessionModel';
import type { ShellTerminals } from '../shellTerminals';

export interface Parts {
  paths: Paths;
  connection: Connection;
  model: SessionModel;
  tabs: AgentTabs;
  shells: ShellTerminals;
  panels: ConversationPanels;
  approvals: ApprovalsPanel;
  logs: JobLogs;
  comments: ReviewComments;
  knowledge: KnowledgeView;
  relations: RelationsView;
}

/** From the tree the argument is a node; from the palette there is none. */
export type Action = (node: string | undefined) => unknown;

/** An action on the session that was clicked, or else on one that the user picks from those to which it applies. */
export const onSession =
  (
    model: SessionModel,
    title: string,
    applies: (session: SessionStatus) => boolean,
    act: (session: SessionStatus) => unknown,
  ): Action =>
  async (node) => {
    const session = model.get(node) ?? (await pickSession(model.all().filter(applies), title));
    if (session) await act(session);
  };

export const confirm = async (question: string, detail: string, yes: string): Promise<boolean> =>
  (await vscode.window.showWarningMessage(question, { modal: true, detail }, yes)) === yes;

export const busy = <T>(title: string, work: () => Promise<T>): Thenable<T> =>
  vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);
