import { Signal } from '../platform/signal';
import type { SessionStatus } from '../protocol/session';
import type { WindowEvent } from '../protocol/window';

export interface SessionChange {
  before: SessionStatus | undefined;
  after: SessionStatus | undefined;
}

/** The sessions as the server last described them. */
export class SessionModel {
  readonly changed = new Signal<SessionChange[]>();
  agents: { name: string; title: string; canStart: boolean }[] = [];
  isLoaded = false;
  private readonly sessions = new Map<string, SessionStatus>();

  get(id: string | null | undefined): SessionStatus | undefined {
    return id ? this.sessions.get(id) : undefined;
  }

  all(): SessionStatus[] {
    return [...this.sessions.values()];
  }

  /** Those who ask, then those whose news is unread; the longest waiting first. */
  needingPerson(): SessionStatus[] {
    const rank = ({ state }: SessionStatus): number => Number(state !== 'asking');
    return this.all()
      .filter(
        ({ state, unread, paused, archived, deleted }) =>
          (state === 'asking' || unread || paused) && !archived && !deleted,
      )
      .sort((a, b) => rank(a) - rank(b) || a.lastActivity.localeCompare(b.lastActivity));
  }

  agentTitle(name: string | null): string {
    return name === null ? 'Shell' : (this.agents.find((agent) => agent.name === name)?.title ?? name);
  }

  take(event: WindowEvent): void {
    if (event.type === 'sessions') this.apply(event.changed, event.removed);
    if (event.type !== 'hello') return;
    const present = new Set(event.ids);
    this.agents = event.agents;
    this.isLoaded = true;
    this.apply(
      event.sessions,
      [...this.sessions.keys()].filter((id) => !present.has(id)),
    );
  }

  private apply(changed: SessionStatus[], removed: string[]): void {
    const changes = [
      ...changed.map((after) => ({ before: this.sessions.get(after.id), after })),
      ...removed.map((id) => ({ before: this.sessions.get(id), after: undefined })),
    ];
    for (const session of changed) this.sessions.set(session.id, session);
    for (const id of removed) this.sessions.delete(id);
    this.changed.emit(changes);
  }
}
