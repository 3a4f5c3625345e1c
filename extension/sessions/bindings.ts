import { basename } from 'node:path';
import { readerOf } from '../agents';
import { isDatabase } from '../agents/reader';
import type { Conversation, Conversations } from '../conversations/conversations';
import type { Indexer } from '../conversations/indexer';
import { nameFrom } from '../conversations/revision';
import { logFailure } from '../platform/log';
import type { Disposable } from '../platform/signal';
import { watchFile } from '../platform/watchPath';
import type { Binding } from '../protocol/runner';
import type { SessionRecord, Sessions } from './sessions';

/** Agents write their last records a moment after they report the end of a turn, or exit. */
const LINGER_MS = 1000;

/** Ties sessions to conversations, so that each conversation with messages is listed under exactly one session. */
export class Bindings implements Disposable {
  private readonly watches = new Map<string, { path: string; watch: Disposable }>();
  /** Subagents' sessions, by the conversation that will be their parent's once it is listed. */
  private readonly orphans = new Map<string, string[]>();
  private readonly subscription: Disposable;

  constructor(
    private readonly sessions: Sessions,
    private readonly conversations: Conversations,
    private readonly indexer: Indexer,
  ) {
    indexer.written.subscribe((conversation) => this.ensureListed(conversation));
    conversations.changed.subscribe(
      ({ before, after }) => after?.owner && after.path !== before?.path && this.watch(after.owner),
    );
    conversations.changed.subscribe(({ before, after }) => {
      if (after?.erased && before?.path) readerOf(after.agent)?.discard?.(before.path).catch(logFailure);
    });
    this.subscription = sessions.changed.subscribe(({ after }) => after && this.refresh(after));
    for (const session of sessions.live()) this.refresh(session);
    for (const { agent, parent, owner } of conversations.all())
      if (parent && owner && !sessions.get(owner)?.parentId) this.awaitParent(agent, parent, owner);
  }

  /** Call inside a transaction. The last binding is the session's conversation; the others are kept as history. */
  bind(session: SessionRecord, bindings: Binding[]): void {
    const { agent, agentHome: home, cwd, project } = session;
    if (agent === null || home === null) return;
    const all = bindings.map(({ id, path }) =>
      this.conversations.ensure({ agent, id, home, path, cwd, project, parent: null }),
    );
    const current = all.pop();
    if (!current || (current.number === session.conversation && current.owner === session.id)) return;

    const listing = this.sessions.get(current.owner);
    const replaces = listing?.found && listing.id !== session.id;
    if (replaces) this.replace(listing.id, session.id);
    this.conversations.update(current.number, { owner: session.id });
    const previous = session.conversation === current.number ? undefined : this.conversations.get(session.conversation);
    this.sessions.update(session.id, {
      conversation: current.number,
      name: session.name ?? (replaces ? listing.name : null),
      ...(previous?.count && { opening: null, forkOf: null }),
    });
    if (previous?.owner === session.id) this.release(previous);
    for (const { number } of [...all, ...(previous ? [previous] : [])]) this.sync(number);
  }

  dispose(): void {
    this.subscription.dispose();
    for (const { watch } of this.watches.values()) watch.dispose();
  }

  private release(conversation: Conversation): void {
    const owner = this.sessions.all().find((session) => session.conversation === conversation.number)?.id ?? null;
    this.ensureListed(this.conversations.put({ ...conversation, owner }));
  }

  /** The transcript was found before we heard whose it is. */
  private replace(listing: string, id: string): void {
    for (const child of this.sessions.all())
      if (child.parentId === listing && child.id !== id) this.sessions.update(child.id, { parentId: id });
    this.sessions.remove(listing);
  }

  private ensureListed(conversation: Conversation): void {
    const { number, agent, id, home, cwd, project, parent, owner, count, problem, erased } = conversation;
    if (owner !== null || erased || (count === 0 && problem === null)) return;
    const above = this.sessions.get(parent === null ? null : this.conversations.find(agent, parent)?.owner);
    const session = this.sessions.create({
      ...{ agent, cwd, project, agentHome: home, conversation: number, found: true, changedAt: 0 },
      ...(above && { parentId: above.id, archivedAt: above.archivedAt, deletedAt: above.deletedAt }),
      opening: count === 0 ? nameFrom(basename(conversation.path ?? id)) : null,
    });
    this.conversations.update(number, { owner: session.id });
    // Transcripts are read in any order, so a subagent may be listed before its parent.
    if (parent !== null && !above) this.awaitParent(agent, parent, session.id);
    for (const orphan of this.orphans.get(`${agent} ${id}`) ?? [])
      if (!this.sessions.lineage(session.id).some((each) => each.id === orphan))
        this.sessions.update(orphan, { parentId: session.id });
  }

  private awaitParent(agent: string, parent: string, sessionId: string): void {
    this.orphans.set(`${agent} ${parent}`, [...(this.orphans.get(`${agent} ${parent}`) ?? []), sessionId]);
  }

  private refresh({ id, conversation, host }: SessionRecord): void {
    if (conversation === null || (!host && !this.watches.has(id))) return;
    this.sync(conversation);
    if (host) this.watch(id);
    else setTimeout(() => this.watch(id), LINGER_MS).unref();
  }

  /** Watches the transcript of a live session, and of no other. */
  private watch(id: string): void {
    const session = this.sessions.get(id);
    const { path, number = 0 } = (session?.host && this.conversations.get(session.conversation)) ?? {};
    if (path === this.watches.get(id)?.path) return;
    this.watches.get(id)?.watch.dispose();
    this.watches.delete(id);
    if (path)
      this.watches.set(id, {
        path,
        watch: watchFile(isDatabase(path) ? `${path}-wal` : path, () => this.sync(number)),
      });
  }

  private sync(number: number): void {
    // After the transaction that may be open around this call.
    queueMicrotask(() => void this.indexer.sync(number).catch(logFailure));
  }
}
