import { driverOf, readerOf } from '../agents';
import type { Conversation, Conversations } from '../conversations/conversations';
import { foldCase, referredTo } from '../platform/references';
import { Signal } from '../platform/signal';
import { ambiguousSession, noParent, unknownSession } from '../protocol/errors';
import type { Session, SessionStatus } from '../protocol/session';
import { shortId } from '../protocol/wording';
import type { SessionRecord, Sessions } from './sessions';

const MAX_CANDIDATES = 20;

/** Sessions as people and programs see them: named, described and found by reference. */
export class Catalogue {
  /** The id of a session whose description may have changed, or that has gone. */
  readonly changed = new Signal<string>();
  private readonly amendments: ((status: SessionStatus) => void)[] = [];

  constructor(
    private readonly sessions: Sessions,
    private readonly conversations: Conversations,
  ) {
    sessions.changed.subscribe(({ before, after }) => this.changed.emit((after ?? before)?.id ?? ''));
    conversations.changed.subscribe(({ after }) => after?.owner && this.changed.emit(after.owner));
  }

  /** Lets a feature above this one fill in its part of every status. */
  amend(amendment: (status: SessionStatus) => void): void {
    this.amendments.push(amendment);
  }

  conversationOf(session: SessionRecord): Conversation | undefined {
    return this.conversations.get(session.conversation);
  }

  nameOf(session: SessionRecord): string {
    const conversation = this.conversationOf(session);
    // An agent's own title arrives late and changes, which would break references to a session in use.
    const title = session.found ? conversation?.title : undefined;
    return (
      session.name ?? title ?? conversation?.opening ?? session.opening ?? readerOf(session.agent)?.title ?? 'Shell'
    );
  }

  activeAt(session: SessionRecord): number {
    return Math.max(session.changedAt, this.conversationOf(session)?.lastAt ?? 0);
  }

  latestFirst(sessions: SessionRecord[]): SessionRecord[] {
    return sessions
      .map((session) => ({ session, at: this.activeAt(session) }))
      .sort((a, b) => b.at - a.at)
      .map(({ session }) => session);
  }

  describe(session: SessionRecord): Session {
    const { id, agent, view, kind, project, cwd, parentId } = session;
    return {
      id,
      name: this.nameOf(session),
      agent,
      view,
      kind,
      project,
      cwd,
      parentId,
      conversationId: this.conversationOf(session)?.id ?? null,
      archived: session.archivedAt !== null,
      deleted: session.deletedAt !== null,
    };
  }

  status(session: SessionRecord): SessionStatus {
    const { host, turn, reason, detail, task } = session;
    const conversation = this.conversationOf(session);
    const status = Object.assign(this.describe(session), {
      live: host !== null,
      resumable: driverOf(session.agent) !== undefined && !conversation?.parent && session.deletedAt === null,
      pid: host?.pid ?? null,
      state: turn,
      turn,
      reason,
      detail,
      jobs: [],
      queued: task === null ? 0 : 1,
      paused: false,
      unread: session.unread,
      messages: conversation?.count ?? 0,
      tokens: conversation?.tokens ?? 0,
      lastActivity: new Date(this.activeAt(session)).toISOString(),
    });
    for (const amend of this.amendments) amend(status);
    return status;
  }

  /** A full id, an id prefix, an exact name or a part of a name, tried in that order. */
  resolve(reference: string, caller?: SessionRecord, among?: 'deleted too' | 'deleted last'): SessionRecord {
    const exact = this.sessions.get(reference.toLowerCase());
    if (exact) return exact;
    if (foldCase(reference.trim()) === '@PARENT') {
      const parent = this.sessions.get(caller?.parentId);
      if (!parent) throw noParent();
      return parent;
    }
    const found = referredTo(reference, this.sessions.all(), (session) =>
      session.deletedAt === null || among === 'deleted too' ? this.nameOf(session) : undefined,
    );
    if (found.length > 1) throw ambiguousSession(reference, this.candidates(found));
    if (found[0]) return found[0];
    if (among === 'deleted last') return this.resolve(reference, caller, 'deleted too');
    throw unknownSession(reference);
  }

  private candidates(sessions: SessionRecord[]): string[] {
    const shown = this.latestFirst(sessions).slice(0, MAX_CANDIDATES);
    const sharePrefix = new Set(shown.map(({ id }) => shortId(id))).size < shown.length;
    const lines = shown.map(
      (each) => `${sharePrefix ? each.id : shortId(each.id)}  ${each.agent ?? 'shell'}  ${this.nameOf(each)}`,
    );
    return sessions.length > shown.length ? [...lines, `and ${sessions.length - shown.length} more`] : lines;
  }
}
