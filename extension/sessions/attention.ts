import { logFailure } from '../platform/log';
import type { Catalogue } from './catalogue';
import type { Runners } from './runners';
import type { SessionRecord, Sessions } from './sessions';
import type { Windows } from './windows';

interface Parts {
  sessions: Sessions;
  catalogue: Catalogue;
  runners: Runners;
  windows: Windows;
  /** The ends of its turns are a workflow's business. */
  isSupervised(sessionId: string): boolean;
}

function isNews(before: SessionRecord, after: SessionRecord): boolean {
  if (before.host?.kind !== 'runner' || after.changedAt === before.changedAt) return false;
  if (!after.host) return after.reason === 'lost' || (after.reason === 'exited' && after.detail !== null);
  // One that has only started has finished nothing, and whoever interrupted one knows of it.
  const hasWorked = before.turn !== 'unknown' || before.task !== null;
  return after.turn === 'asking' || (after.turn === 'waiting' && hasWorked && after.reason !== 'interrupted');
}

/** Marks the sessions that have finished, asked or crashed while nobody looked, and tells a window. */
export class Attention {
  constructor(private readonly parts: Parts) {
    const { sessions, windows, runners } = parts;
    // Later, so that those who wait for the change itself are not held up by a write.
    const soon = (work: () => void): void => void Promise.resolve().then(work).catch(logFailure);
    sessions.changed.subscribe(({ before, after }) => {
      if (before && after && isNews(before, after)) soon(() => this.raise(after));
      else if (after?.unread && after.turn === 'working') soon(() => this.clear(after.id));
    });
    windows.changed.subscribe(({ visible }) =>
      soon(() => visible.forEach((id) => this.isWatched(id) && this.clear(id))),
    );
    runners.reported.subscribe(({ session, snapshot }) => snapshot.isWatched && this.clear(session.id));
  }

  private isWatched(id: string): boolean {
    const { windows, sessions, runners } = this.parts;
    const host = sessions.get(id)?.host;
    if (host?.kind === 'runner' && runners.snapshotOf(host)?.isWatched) return true;
    return windows.all.some(({ focused, visible }) => focused && visible.includes(id));
  }

  private clear(id: string): void {
    this.parts.sessions.update(id, { unread: false });
  }

  private raise({ id, changedAt }: SessionRecord): void {
    const { sessions, catalogue, windows } = this.parts;
    const session = sessions.get(id);
    if (session?.changedAt !== changedAt || this.isWatched(id)) return;
    const status = catalogue.status(session);
    const goesOn =
      status.live && status.turn === 'waiting' && (status.state !== 'waiting' || (status.queued > 0 && !status.paused));
    if (goesOn || (status.live && status.turn === 'waiting' && this.parts.isSupervised(id))) return;
    sessions.update(id, { unread: true });
    windows.notify(session, { kind: 'attention', session: { ...status, unread: true } });
  }
}
