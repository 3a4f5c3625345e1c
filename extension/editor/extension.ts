import * as vscode from 'vscode';
import { asObject, asObjects } from '../platform/json';
import { dataFolder, Paths } from '../platform/paths';
import { registerActions } from './actions';
import { AgentTabs } from './agentTabs';
import { ApprovalsPanel } from './approvalsPanel';
import { Connection } from './connection';
import { ConversationPanels } from './conversationPanels';
import { JobLogs } from './jobLogs';
import { KnowledgeView } from './kb/knowledgeView';
import { provideMemoryFiles } from './kb/memoryFiles';
import { RelationsView } from './kb/relationsView';
import { provideMcpServer } from './mcpProvider';
import { showFailure } from './notices';
import { Notifications } from './notifications';
import { answerRequests } from './requests';
import { ReviewComments } from './reviewComments';
import { provideSearch } from './searchView';
import { hostServer } from './serverWorker';
import { SessionModel } from './sessionModel';
import { SessionsView } from './sessionsView';
import { ShellTerminals } from './shellTerminals';
import { showStatus } from './statusBar';
import { offerHosting } from './typedAgents';
import { markUnread } from './unreadMarks';
import { reportWindow } from './windowState';
import { provideOriginals } from './worktreeDiff';

function start(context: vscode.ExtensionContext, model: SessionModel): void {
  const paths = new Paths(dataFolder(process.env));
  const connection = new Connection(paths);
  // First, so that every other listener finds the model up to date.
  context.subscriptions.push(connection.events.subscribe((event) => model.take(event)));
  const tabs = new AgentTabs(connection, model);
  const shells = new ShellTerminals(context.environmentVariableCollection, paths, connection);
  const panels = new ConversationPanels(context.extensionUri, connection, model);
  const notifications = new Notifications(connection, model, context.globalState);
  const approvals = new ApprovalsPanel(context.extensionUri, connection, model, (text) =>
    notifications.sayIfAway(text),
  );
  const logs = new JobLogs(connection);
  const comments = new ReviewComments(connection, model);
  const [knowledge, relations] = [new KnowledgeView(connection), new RelationsView(connection)];
  context.subscriptions.push(
    connection,
    tabs,
    shells,
    panels,
    provideSearch(context.extensionUri, connection, panels),
    answerRequests(connection),
    reportWindow(connection, { tabs, panels, model }),
    ...[notifications, approvals, logs, comments, knowledge, relations],
    provideMemoryFiles(connection),
    provideOriginals(connection),
    offerHosting(model, context.globalState),
    markUnread(model),
    provideMcpServer(context.asAbsolutePath('dist/mcp.js'), paths),
    showStatus(model),
    registerActions({
      paths,
      connection,
      model,
      tabs,
      shells,
      panels,
      approvals,
      logs,
      comments,
      knowledge,
      relations,
    }),
    hostServer(context.asAbsolutePath('dist/server.js'), paths, () => model.schedules.length > 0),
  );
}

/** Until the workspace is trusted, each of our commands says why it does nothing. */
function refuseCommands({ extension }: vscode.ExtensionContext): vscode.Disposable {
  const commands = asObjects(asObject(asObject(extension.packageJSON).contributes).commands);
  const refuse = (): void => showFailure('Vela Sessions starts nothing until you trust this workspace.');
  return vscode.Disposable.from(
    ...commands.map(({ command }) => vscode.commands.registerCommand(String(command), refuse)),
  );
}

export function activate(context: vscode.ExtensionContext): void {
  const model = new SessionModel();
  context.subscriptions.push(new SessionsView(model));
  if (vscode.workspace.isTrusted) return start(context, model);
  context.environmentVariableCollection.clear();
  const refusals = refuseCommands(context);
  const onTrust = (): void => {
    refusals.dispose();
    start(context, model);
  };
  context.subscriptions.push(refusals, vscode.workspace.onDidGrantWorkspaceTrust(onTrust));
}
