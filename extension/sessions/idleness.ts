import type { Indexer } from '../conversations/indexer';
import { logFailure } from '../platform/log';
import { plural } from '../platform/plainText';
import type { Disposable } from '../platform/signal';
import type { Approvals } from './approvals';
import type { Catalogue } from './catalogue';
import type { Runners } from './runners';
import type { Sessions } from './sessions';
import type { StoredSettings } from './settings';
import type { Stopper } from './stopper';
import type { Windows } from './windows';

/** Agents write their last records a moment after they report the end of a turn. */
const QUIET_MS = 2000;
const LONGEST_LOOK_MS = 60_000;

interface Parts {
  settings: StoredSettings;
  sessions: Sessions;
  catalogue: Catalogue;
  runners: Runners;
  windows: Windows;
  stopper: Stopper;
  indexer: Indexer;
  approvals: Approvals;
}

/** Frees what a quiet agent holds: first its chat's items, which the store now has, and at last the agent itself. */
export class Idleness implements Disposable {
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly subscription: Disposable;

  constructor(private readonly parts: Parts) {
    this.subscription = parts.runners.reported.subscribe(({ session }) =>
      this.after(session.id, QUIET_MS, () => this.trimChat(session.id).then(() => this.look(session.id))),
    );
  }

  dispose(): void {
    this.subscription.dispose();
    for (const timer of this.timers.values()) clearTimeout(timer);
  }

  private after(id: string, delayMs: number, work: () => Promise<void>): void {
    clearTimeout(this.timers.get(id));
    const run = (): void => {
      this.timers.delete(id);
      work().catch(logFailure);
    };
    this.timers.set(id, setTimeout(run, delayMs).unref());
  }

  private async trimChat(id: string): Promise<void> {
    const { sessions, catalogue, indexer, runners } = this.parts;
    const session = sessions.get(id);
    if (session?.view !== 'chat' || session.turn !== 'waiting' || session.host?.kind !== 'runner') return;
    if (session.conversation !== null) await indexer.sync(session.conversation);
    const count = catalogue.conversationOf(session)?.count;
    if (count) runners.send(session.host, { type: 'stored', changedAt: session.changedAt, count });
  }

  private async look(id: string): Promise<void> {
    const { sessions, catalogue, runners, windows, settings, stopper, approvals } = this.parts;
    const session = sessions.get(id);
    const unusedSince = session?.host?.kind === 'runner' && runners.snapshotOf(session.host)?.unusedSince;
    if (!session || !unusedSince || session.turn !== 'waiting' || this.timers.has(id)) return;
    const { idleMinutes } = settings.current.sessions;
    const { queued, jobs } = catalogue.status(session);
    const isNeeded =
      idleMinutes === 0 ||
      queued + jobs.length + approvals.pendingOf(id).length > 0 ||
      windows.all.some(({ tabs }) => tabs.includes(id));
    const leftMs = Math.max(unusedSince, session.changedAt) + idleMinutes * 60_000 - Date.now();
    if (isNeeded || leftMs > 0)
      return this.after(id, Math.min(isNeeded ? Infinity : leftMs, LONGEST_LOOK_MS), () => this.look(id));
    await stopper.stop([session]);
    if (!sessions.get(id)?.host) sessions.update(id, { detail: `idle for ${plural(idleMinutes, 'minute')}` });
  }
}
