import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { errorCode } from '../platform/failures';
import { asString } from '../platform/json';
import type { Paths } from '../platform/paths';
import type { SessionStatus } from '../protocol/session';
import type { AgentTabs } from './agentTabs';
import type { Connection } from './connection';
import { installVela } from './installVela';
import { forgetEnvironment, launchContext, userEnvironment } from './launchContext';
import { inertNotice, showFailure } from './notices';
import { pickAgent, pickFolder, pickSession } from './pickers';
import type { SessionModel } from './sessionModel';
import type { ShellTerminals } from './shellTerminals';

interface Parts {
  paths: Paths;
  connection: Connection;
  model: SessionModel;
  tabs: AgentTabs;
  shells: ShellTerminals;
}

/** From the tree the argument is a node; from the palette there is none. */
type Action = (node: string | undefined) => Promise<unknown> | Thenable<unknown>;

const PROJECT_NODE = 'project ';
const CONNECT_WAIT_MS = 20_000;

const busy = <T>(title: string, work: () => Promise<T>): Thenable<T> =>
  vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);

function actionsOf({ paths, connection, model, tabs, shells }: Parts): Record<string, Action> {
  const onSession =
    (
      title: string,
      applies: (session: SessionStatus) => boolean,
      act: (session: SessionStatus) => Promise<unknown> | Thenable<unknown>,
    ): Action =>
    async (node) => {
      const session = model.get(node) ?? (await pickSession(model.all().filter(applies), title));
      if (session) await act(session);
    };

  async function newSession(agent: string | null | undefined, node: string | undefined): Promise<void> {
    if (agent === undefined) return;
    const cwd = node?.startsWith(PROJECT_NODE) ? node.slice(PROJECT_NODE.length) : await pickFolder();
    if (cwd === undefined) return;
    if (agent === null) return shells.create(cwd);
    await busy(`Starting ${model.agentTitle(agent)}`, async () =>
      tabs.show(await connection.call('sessions.create', { id: randomUUID(), agent, ...(await launchContext(cwd)) })),
    );
  }

  const resume = ({ id, cwd }: SessionStatus): Thenable<void> =>
    busy('Resuming', async () =>
      tabs.show(await connection.call('sessions.open', { session: id, ...(await launchContext(cwd)) })),
    );

  async function open(session: SessionStatus): Promise<void> {
    const hosted = await connection.call('sessions.peek', { session: session.id });
    if (hosted.socket !== null && hosted.session.pid !== null) return tabs.show(hosted);
    const shell = session.reason === 'outside' ? model.get(session.parentId) : session;
    const terminal = session.live ? await shells.withPid(shell?.pid ?? null) : undefined;
    if (terminal) return terminal.show();
    if (session.agent !== null) return resume(session);
    const where = session.live ? 'runs in a terminal outside this window' : 'was a plain shell, and has ended';
    void vscode.window.showInformationMessage(inertNotice(`“${session.name}” ${where}.`));
  }

  const stop = ({ id }: SessionStatus, tree: boolean): Thenable<unknown> =>
    busy('Stopping', () => connection.call('sessions.stop', { session: id, tree }));
  const hasChildren = ({ id }: SessionStatus): boolean =>
    model.all().some(({ parentId, live }) => live && parentId === id);

  return {
    newSession: async (node) => newSession(await pickAgent(model), node),
    newClaudeSession: (node) => newSession('claude', node),
    newCodexSession: (node) => newSession('codex', node),
    newShellSession: (node) => newSession(null, node),
    openSession: async (node) =>
      model.all().length === 0
        ? newSession(await pickAgent(model), node)
        : onSession('Open Session', ({ deleted }) => !deleted, open)(node),
    resumeSession: onSession(
      'Resume Session',
      ({ agent, live, deleted }) => agent !== null && !live && !deleted,
      resume,
    ),
    stopSession: onSession(
      'Stop Session',
      ({ live }) => live,
      (session) => stop(session, false),
    ),
    stopSessionTree: onSession(
      'Stop Session and Its Children',
      (session) => session.live || (session.reason !== null && hasChildren(session)),
      (session) => stop(session, true),
    ),
    renameSession: onSession(
      'Rename Session',
      ({ deleted }) => !deleted,
      async ({ id, name: value }) => {
        const name = await vscode.window.showInputBox({ title: 'Rename Session', value });
        if (name !== undefined) await connection.call('sessions.rename', { session: id, name });
      },
    ),
    copySessionId: onSession(
      'Copy Session ID',
      () => true,
      ({ id }) => vscode.env.clipboard.writeText(id),
    ),
    async installCommand() {
      const { path, isOnPath } = await installVela(paths, await userEnvironment());
      const advice = isOnPath ? '' : ` Add ${dirname(path)} to your PATH to use it in any terminal.`;
      void vscode.window.showInformationMessage(inertNotice(`Installed ${path}.${advice}`));
    },
  };
}

export function registerActions(parts: Parts): vscode.Disposable {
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
  return vscode.Disposable.from(
    ...Object.entries(actionsOf(parts)).map(([name, action]) =>
      vscode.commands.registerCommand(`vela.${name}`, (argument: unknown) => run(action, argument)),
    ),
  );
}
