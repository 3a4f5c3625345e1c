import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { definedVariables } from '../platform/environment';
import { asObject } from '../platform/json';
import type { WindowState } from '../protocol/window';
import type { AgentTabs } from './agentTabs';
import type { Connection } from './connection';
import type { ConversationPanels } from './conversationPanels';
import { hasLightTheme } from './launchContext';
import { loadSchemas } from './loadSchemas';
import { showFailure } from './notices';
import type { SessionModel } from './sessionModel';

export const workspaceFolders = (): string[] =>
  (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === 'file').map(({ uri }) => uri.fsPath);

/** The settings first, since they say what of the folders' history is taken. */
async function sendSettings(connection: Connection): Promise<void> {
  const checked = loadSchemas().Settings.safeParse(vscode.workspace.getConfiguration().get('vela'));
  if (!checked.success) {
    const name = ['vela', ...(checked.error.issues[0]?.path ?? [])].map(String).join('.');
    throw new Error(
      `The setting ${name} has a value that Vela Sessions cannot use. It keeps its earlier settings until that is fixed.`,
    );
  }
  // What a project sets for itself must not become every project's.
  const { defaultValue, globalValue } = vscode.workspace.getConfiguration('vela').inspect('worktree') ?? {};
  const worktree = {
    ...checked.data.worktree,
    ...loadSchemas().WorktreeSettings.parse({ ...asObject(defaultValue), ...asObject(globalValue) }),
  };
  await connection.call('settings.put', { ...checked.data, worktree });
  for (const folder of workspaceFolders()) {
    const { workspaceValue, workspaceFolderValue } =
      vscode.workspace.getConfiguration('vela', vscode.Uri.file(folder)).inspect('worktree') ?? {};
    const own = loadSchemas().ProjectWorktreeSettings.parse({
      ...asObject(workspaceValue),
      ...asObject(workspaceFolderValue),
    });
    await connection.call('settings.putProject', { folder, worktree: own });
  }
  await connection.call('history.open', { folders: workspaceFolders(), env: definedVariables(process.env) });
}

interface Shown {
  tabs: AgentTabs;
  panels: ConversationPanels;
  model: SessionModel;
}

/** Connects, and keeps the server told of this window's settings, terminals, tabs and focus. */
export function reportWindow(connection: Connection, { tabs, panels, model }: Shown): vscode.Disposable {
  const id = randomUUID();
  const pids = new WeakMap<vscode.Terminal, number>();
  const state = (): WindowState => ({
    id,
    workspace: vscode.workspace.workspaceFile?.toString() ?? workspaceFolders().join('\n'),
    folders: workspaceFolders(),
    focused: vscode.window.state.focused,
    hasLightTheme: hasLightTheme(),
    terminals: vscode.window.terminals.flatMap((terminal) => {
      const pid = pids.get(terminal);
      return pid ? [{ pid, name: terminal.name }] : [];
    }),
    tabs: [...tabs.sessionIds, ...panels.sessionIds.filter((each) => model.get(each)?.view === 'chat')],
    visible: [...tabs.visibleIds, ...panels.visibleIds],
    sshAuthSock: process.env.SSH_AUTH_SOCK,
  });

  let sending = Promise.resolve();
  let sent = '';
  // In order, so that an older state never lands on a newer. One that is lost is made good by the next `hello`.
  const sendNow = async (): Promise<void> => {
    const now = state();
    if (sent !== (sent = JSON.stringify(now))) await connection.call('window.update', now);
  };
  const send = (): void => void (sending = sending.then(sendNow).catch(() => undefined));
  const learnPid = (terminal: vscode.Terminal): void =>
    void terminal.processId.then((pid) => {
      if (pid === undefined || pid <= 0) return;
      pids.set(terminal, pid);
      send();
    });

  const configure = (): void => void sendSettings(connection).catch(showFailure);

  vscode.window.terminals.forEach(learnPid);
  void connection.stayConnected(state);
  return vscode.Disposable.from(
    connection.events.subscribe(({ type }) => {
      if (type !== 'hello') return;
      configure();
      sent = '';
      send();
    }),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('vela') && configure()),
    vscode.window.onDidOpenTerminal(learnPid),
    vscode.window.onDidCloseTerminal((terminal) => pids.has(terminal) && send()),
    vscode.window.onDidChangeWindowState(send),
    vscode.window.onDidChangeActiveColorTheme(send),
    vscode.workspace.onDidChangeWorkspaceFolders(send),
    vscode.workspace.onDidChangeWorkspaceFolders(configure),
    vscode.window.tabGroups.onDidChangeTabs(send),
    tabs.changed.subscribe(send),
    panels.changed.subscribe(send),
  );
}
