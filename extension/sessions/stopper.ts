import { logFailure } from '../platform/log';
import { stopFailed } from '../protocol/errors';
import type { Store } from '../store/store';
import type { Approvals } from './approvals';
import type { Catalogue } from './catalogue';
import type { Runners } from './runners';
import type { SessionRecord, Sessions } from './sessions';
import type { Shells } from './shells';

/** Longer than a runner takes to send TERM, wait and send KILL. */
const RUNNER_PATIENCE_MS = 8000;

interface Parts {
  store: Store;
  sessions: Sessions;
  catalogue: Catalogue;
  runners: Runners;
  shells: Shells;
  approvals: Approvals;
  killJobs(sessions: SessionRecord[]): Promise<void>;
}

export class Stopper {
  constructor(private readonly parts: Parts) {}

  /** Finishes the stops that the last server began. */
  recover(): void {
    this.stop(this.parts.sessions.live().filter(({ stopping }) => stopping)).catch(logFailure);
  }

  /** Returns those that were live. All are marked first, so none can start a child while another is being stopped. */
  async stop(targets: SessionRecord[], { keepJobs = false } = {}): Promise<SessionRecord[]> {
    const { store, sessions, catalogue, approvals } = this.parts;
    const live = targets.filter(({ host, reason }) => host !== null || reason === 'preparing');
    if (targets.length === 0) return [];
    store.transaction(() => {
      for (const { id, host } of targets) {
        if (host) sessions.update(id, { stopping: true });
        else if (sessions.get(id)?.reason === 'preparing') sessions.markEnded(id, { reason: 'stopped' });
        if (!keepJobs) approvals.withdrawAllOf(id);
      }
    });
    // Jobs first, so that each is recorded as killed; and the sessions even if one of those will not end.
    await (keepJobs ? Promise.resolve() : this.parts.killJobs(targets)).finally(() =>
      Promise.all(live.map((session) => this.stopOne(session))),
    );
    const after = live.map((session) => sessions.get(session.id) ?? { ...session, host: null });
    const failed = after.find(({ reason }) => reason === 'stop-failed');
    if (failed) throw stopFailed(catalogue.nameOf(failed), failed.detail ?? '');
    return after;
  }

  private async stopOne({ id, host }: SessionRecord): Promise<void> {
    const { sessions, runners, shells } = this.parts;
    if (!host) return;
    if (host.kind !== 'runner') return shells.stop(id, host);
    runners.send(host, { type: 'stop' });
    if (!(await sessions.changed.until(() => !sessions.get(id)?.stopping, RUNNER_PATIENCE_MS)))
      await runners.sweep(id, host);
  }
}
