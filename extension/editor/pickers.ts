import { homedir } from 'node:os';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { asObject } from '../platform/json';
import type { SessionStatus, View } from '../protocol/session';
import { shortId, statistics } from '../protocol/wording';
import { stateIcon, stateText } from './appearance';
import type { Connection } from './connection';
import { lastEnvironment } from './launchContext';
import { inertLabel } from './notices';
import type { SessionModel } from './sessionModel';
import { isProjectHere } from './sessionsView';
import { workspaceFolders } from './windowState';

const PROJECT_NODE = 'project ';
/** Stands for an agent's name in what `pickAgent` returns. */
export const IN_A_WORKTREE = ' worktree';

/** Those who need a person first, then the live, then this window's projects; the latest first within each. */
function urgentFirst(sessions: SessionStatus[]): SessionStatus[] {
  const here = new Set([...new Set(sessions.map(({ project }) => project))].filter(isProjectHere));
  const urgency = ({ state, unread, live, project }: SessionStatus): number =>
    state === 'asking' ? 4 : unread ? 3 : live ? 2 : Number(here.has(project));
  return sessions.toSorted((a, b) => urgency(b) - urgency(a) || (a.lastActivity < b.lastActivity ? 1 : -1));
}

export async function pickSession(sessions: SessionStatus[], title: string): Promise<SessionStatus | undefined> {
  if (sessions.length === 0)
    return void vscode.window.showInformationMessage(`${title}: there is no such session yet.`);
  const items = urgentFirst(sessions).map((session) => ({
    session,
    label: inertLabel(session.name),
    iconPath: stateIcon(session),
    description: `${stateText(session)} · ${session.agent ?? 'shell'}`,
    detail: inertLabel(
      [basename(session.project), session.agent && statistics(session.messages, session.tokens), shortId(session.id)]
        .filter(Boolean)
        .join(' · '),
    ),
  }));
  return (
    await vscode.window.showQuickPick(items, {
      title,
      placeHolder: 'Type a name, project or id',
      matchOnDescription: true,
      matchOnDetail: true,
    })
  )?.session;
}

/** The agents that we know, then the user's own. */
export function agentChoices({ agents }: SessionModel): { name: string; title: string }[] {
  const own = Object.entries(asObject(vscode.workspace.getConfiguration('vela').get('agents')))
    .filter(([name, settings]) => asObject(settings).acp && !agents.some((agent) => agent.name === name))
    .map(([name]) => ({ name, title: name }));
  return [...agents, ...own];
}

export async function pickOne<T>(
  choices: T[],
  title: string,
  wordsOf: (choice: T) => [label: string, description?: string],
): Promise<T | undefined> {
  if (choices.length === 0) return void vscode.window.showInformationMessage(`${title}: there is none yet.`);
  const items = choices.map((choice) => {
    const [label, description = ''] = wordsOf(choice);
    return { choice, label: inertLabel(label), description: inertLabel(description) };
  });
  return (await vscode.window.showQuickPick(items, { title, matchOnDescription: true }))?.choice;
}

const WITHOUT_AGENT = [
  { agent: null, label: '$(terminal) Shell', description: 'a plain terminal with the session commands' },
  {
    agent: IN_A_WORKTREE,
    label: '$(git-branch) In a New Worktree…',
    description: 'an agent on a branch and in a folder of its own',
  },
];

/** An agent's name, or null for a plain shell. One that is not installed comes last; starting it says how to get it. */
export async function pickAgent(
  model: SessionModel,
  connection: Connection,
  view?: View,
): Promise<string | null | undefined> {
  async function listItems(): Promise<(vscode.QuickPickItem & { agent?: string | null })[]> {
    const agents = agentChoices(model);
    const { missing } = await connection.call('agents.missing', {
      names: agents.map(({ name }) => name),
      env: await lastEnvironment(),
    });
    const itemsOf = (areMissing: boolean, icon: string): { agent: string; label: string }[] =>
      agents
        .filter(({ name }) => missing.includes(name) === areMissing)
        .map(({ name, title }) => ({ agent: name, label: `$(${icon}) ${inertLabel(title)}` }));
    return [
      ...itemsOf(false, 'sparkle'),
      ...(view ? [] : WITHOUT_AGENT),
      { label: 'not installed', kind: vscode.QuickPickItemKind.Separator },
      ...itemsOf(true, 'cloud-download'),
    ];
  }
  const options = { title: view ? 'New Chat' : 'New Session', placeHolder: 'Choose an agent' };
  return (await vscode.window.showQuickPick(listItems(), options))?.agent;
}

/** The project that was clicked in the tree, or else one that the user picks. */
export async function folderFor(node: string | undefined): Promise<string | undefined> {
  if (node?.startsWith(PROJECT_NODE)) return node.slice(PROJECT_NODE.length);
  const folders = workspaceFolders();
  if (folders.length > 1) return (await vscode.window.showWorkspaceFolderPick())?.uri.fsPath;
  if (folders[0]) return folders[0];
  const options = {
    canSelectFolders: true,
    canSelectFiles: false,
    defaultUri: vscode.Uri.file(homedir()),
    openLabel: 'Start Here',
  };
  return (await vscode.window.showOpenDialog(options))?.[0]?.fsPath;
}
