import { Attempts } from '../platform/attempts';
import { errorCode, errorMessage, NotOwnerError } from '../platform/failures';
import { logFailure } from '../platform/log';
import { Signal, type Disposable } from '../platform/signal';
import { launchFailed } from '../protocol/errors';
import type { Catalogue } from '../sessions/catalogue';
import type { Launcher } from '../sessions/launcher';
import type { Requesters } from '../sessions/requesters';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { Windows } from '../sessions/windows';
import type { Store } from '../store/store';
import type { Worktrees } from './worktrees';
import type { WorktreeStore } from './worktreeStore';

/** For a command that is still waiting to come back with its own environment. */
const RECOVERY_MS = 400;

interface Parts {
  store: Store;
  sessions: Sessions;
  catalogue: Catalogue;
  launcher: Launcher;
  requesters: Requesters;
  windows: Windows;
  worktrees: Worktrees;
  worktreeStore: WorktreeStore;
}

/** A review runs its own agent. */
const awaitsStart = ({ reason, kind }: SessionRecord): boolean => reason === 'preparing' && kind !== 'dreaming';

/** Starts sessions that have only been recorded: first the worktree, then its setup, then the agent with its task. */
export class Starter implements Disposable {
  /** A session's worktree could not be made. Fires in the transaction that removes the session. */
  readonly abandoned = new Signal<{ sessionId: string; problem: string }>();
  private readonly starting = new Attempts<SessionRecord>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly parts: Parts) {
    parts.sessions.changed.subscribe(({ before, after }) => {
      if (!before && after && awaitsStart(after)) this.finish(after.id).catch(() => undefined); // its record says why
    });
  }

  recover(): void {
    const { sessions, worktreeStore, worktrees, requesters } = this.parts;
    this.timer = setTimeout(() => {
      for (const { id } of sessions.all().filter(awaitsStart)) this.finish(id).catch(() => undefined);
      for (const { id, state, sessionId } of worktreeStore.all())
        if (state === 'making' || state === 'setting-up')
          requesters
            .environmentOf(sessionId)
            .then((env) => worktrees.bringUp(id, env))
            .catch(() => undefined); // the worktree's state and its setup's log say why
    }, RECOVERY_MS);
  }

  /** Resolves once the agent runs. Callers share one attempt. */
  finish(id: string): Promise<SessionRecord> {
    return this.starting.share(id, () => this.start(id));
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private async start(id: string): Promise<SessionRecord> {
    const { catalogue, launcher, requesters, worktrees, worktreeStore } = this.parts;
    try {
      const env = await requesters.environmentOf(id);
      const worktree = worktreeStore.holding(catalogue.resolve(id).cwd);
      if (worktree) await worktrees.bringUp(worktree.id, env);
      const started = await launcher.launchPrepared(id, env);
      if (!started.host) throw launchFailed(`"${catalogue.nameOf(started)}"`, 'it was stopped');
      return started;
    } catch (error) {
      if (!(error instanceof NotOwnerError)) this.fail(id, error);
      throw error;
    }
  }

  private fail(id: string, error: unknown): void {
    const { store, sessions, catalogue, windows } = this.parts;
    const session = sessions.get(id);
    const [code, problem] = [errorCode(error), errorMessage(error)];
    if (!code) logFailure(error);
    if (session && code === 'worktree-failed')
      return store.transaction(() => {
        this.abandoned.emit({ sessionId: id, problem });
        sessions.remove(id);
      });
    if (session?.reason !== 'preparing') return;
    const isSetup = code === 'setup-failed';
    sessions.markEnded(id, { reason: isSetup ? 'setup-failed' : 'exited', detail: problem });
    sessions.update(id, { unread: true });
    const status = catalogue.status(catalogue.resolve(id));
    const text = `“${status.name}” has not started${isSetup ? ': the setup command of its worktree failed.' : `. ${problem}`}`;
    windows.notify(session, { kind: isSetup ? 'setup-failed' : 'trouble', session: status, text });
  }
}
