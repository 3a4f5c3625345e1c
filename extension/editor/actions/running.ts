import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { errorCode } from '../../platform/failures';
import type { Attachable } from '../../protocol/methods';
import type { SessionStatus, View } from '../../protocol/session';
import { launchContext, userEnvironment } from '../launchContext';
import { loadSchemas } from '../loadSchemas';
import { inertNotice } from '../notices';
import { folderFor, IN_A_WORKTREE, pickAgent } from '../pickers';
import { busy, onSession, type Action, type Parts } from './action';

/** Starting, showing and stopping sessions. */
export function runningActions({
  connection,
  model,
  tabs,
  shells,
  panels,
  approvals,
  logs,
}: Parts): Record<string, Action> {
  let lastVisited: string | undefined;

  const show = (hosted: Attachable): Promise<void> =>
    hosted.session.view === 'chat' ? Promise.resolve(panels.show(hosted.session.id)) : tabs.show(hosted);

  async function newSession(agent: string | null | undefined, node: string | undefined, view?: View): Promise<void> {
    if (agent === undefined) return;
    const cwd = await folderFor(node);
    if (cwd === undefined) return;
    if (agent === null) return shells.create(cwd);
    if (agent === IN_A_WORKTREE) return approvals.compose(cwd, false);
    await busy(`Starting ${model.agentTitle(agent)}`, async () =>
      show(await connection.call('sessions.create', { id: randomUUID(), agent, view, ...(await launchContext(cwd)) })),
    );
  }

  async function resume({ id, cwd }: SessionStatus): Promise<void> {
    try {
      await busy('Resuming', async () =>
        show(await connection.call('sessions.open', { session: id, ...(await launchContext(cwd)) })),
      );
    } catch (error) {
      // Our copy can still be read, followed and, where the agent has it, forked.
      if (errorCode(error) === 'running-outside' || errorCode(error) === 'conversation-gone') panels.show(id);
      throw error;
    }
  }

  /** Its terminal if it has or lately had one; a conversation from an agent's history is for reading first. */
  async function open(session: SessionStatus): Promise<void> {
    if (session.kind === 'dreaming') return vscode.commands.executeCommand('vela.showReview', session.id);
    const worktree = model.worktreeOf(session.id);
    const isSettingUp = session.reason === 'preparing' || session.reason === 'setup-failed';
    if (isSettingUp)
      return void (worktree?.setupJob && logs.show(session.name, { id: worktree.setupJob, label: 'setup' }));
    if (worktree?.state === 'removed') return panels.show(session.id);
    const hosted = await connection.call('sessions.peek', { session: session.id });
    if (hosted.socket !== null && hosted.session.pid !== null) return show(hosted);
    const shell = session.reason === 'outside' ? model.get(session.parentId) : session;
    const terminal = session.live ? await shells.withPid(shell?.pid ?? null) : undefined;
    if (terminal) return terminal.show();
    const wasOurs = session.reason !== null && session.reason !== 'outside';
    if (wasOurs && session.resumable && !session.archived) return resume(session);
    if (session.agent !== null) return panels.show(session.id);
    const where = session.live ? 'runs in a terminal outside this window' : 'was a plain shell, and has ended';
    void vscode.window.showInformationMessage(inertNotice(`“${session.name}” ${where}.`));
  }

  const fork = ({ id }: SessionStatus): Thenable<void> =>
    busy('Forking', async () => {
      const { session } = loadSchemas().Forked.parse(
        await connection.run('vela sessions fork', [id], { env: await userEnvironment() }),
      );
      await show(await connection.call('sessions.peek', { session: session.id }));
    });

  const switchView = ({ id, view }: SessionStatus): Thenable<void> =>
    busy('Switching', async () => {
      await connection.run('vela sessions view', [id, view === 'chat' ? 'terminal' : 'chat'], {
        env: await userEnvironment(),
      });
      await resume((await connection.call('sessions.peek', { session: id })).session);
    });

  /** One that asks still needs a person after it has been shown, so the key goes round. */
  async function nextSession(): Promise<void> {
    const needing = model.needingPerson();
    const isCardsTurn = needing.length === 0 || lastVisited === needing.at(-1)?.id;
    if (model.approvals.length > 0 && isCardsTurn) {
      lastVisited = undefined;
      return approvals.show();
    }
    const next = needing[needing.findIndex(({ id }) => id === lastVisited) + 1] ?? needing[0];
    lastVisited = next?.id;
    if (!next) return void vscode.window.setStatusBarMessage('No session needs you.', 3000);
    return next.live || next.reason === 'setup-failed' ? open(next) : panels.show(next.id);
  }

  const stop = (...args: string[]): Thenable<unknown> =>
    busy('Stopping', () => connection.run('vela sessions stop', args));
  const hasLiveChild = ({ id }: SessionStatus): boolean =>
    model.all().some(({ parentId, live }) => live && parentId === id);

  return {
    newSession: async (node) => newSession(await pickAgent(model, connection), node),
    newChatSession: async (node) => newSession(await pickAgent(model, connection, 'chat'), node, 'chat'),
    nextSession,
    switchView: onSession(model, 'Switch Between Terminal and Chat', ({ resumable }) => resumable, switchView),
    resumeDelivery: onSession(
      model,
      'Resume Paused Messages',
      ({ paused }) => paused,
      ({ id }) => connection.call('mail.resume', { session: id }),
    ),
    newClaudeSession: (node) => newSession('claude', node),
    newCodexSession: (node) => newSession('codex', node),
    newShellSession: (node) => newSession(null, node),
    openSession: async (node) =>
      model.all().length === 0
        ? newSession(await pickAgent(model, connection), node)
        : onSession(model, 'Open Session', ({ deleted }) => !deleted, open)(node),
    resumeSession: onSession(model, 'Resume Session', ({ resumable, live }) => resumable && !live, resume),
    forkSession: onSession(model, 'Fork Session', ({ resumable, messages }) => resumable && messages > 0, fork),
    stopSession: onSession(
      model,
      'Stop Session',
      ({ live, reason }) => live || reason === 'preparing',
      ({ id }) => stop(id),
    ),
    stopSessionTree: onSession(
      model,
      'Stop Session and Its Children',
      (session) => session.live || (session.reason !== null && hasLiveChild(session)),
      ({ id }) => stop(id, '--tree'),
    ),
  };
}
