import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod/mini';
import type { Conversations } from '../conversations/conversations';
import type { Messages } from '../conversations/messages';
import { logFailure } from '../platform/log';

import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { StoredSettings } from '../sessions/settings';
import type { Stopper } from '../sessions/stopper';
import type { Store } from '../store/store';

const DAY_MS = 24 * 60 * 60 * 1000;

interface Parts {
  store: Store;
  settings: StoredSettings;
  sessions: Sessions;
  conversations: Conversations;
  messages: Messages;
  stopper: Stopper;
  /** Rewrites the part of the search index that holds these conversations, dropping the words of what was deleted. */
  purgeIndex(conversations: number[]): Promise<void>;
}

/** The archive and the Trash. An agent's own files are never touched. */
export class Shelves {
  private purging: Promise<void> = Promise.resolve();

  constructor(private readonly parts: Parts) {}

  /** Erases what has been in the Trash too long, and finishes an erasure that the last server began. */
  recover(): void {
    const { sessions, settings } = this.parts;
    const before = Date.now() - settings.current.trash.retentionDays * DAY_MS;
    this.erase(sessions.all().filter(({ deletedAt }) => deletedAt !== null && deletedAt < before)).catch(logFailure);
  }

  async archive(targets: SessionRecord[]): Promise<SessionRecord[]> {
    await this.parts.stopper.stop(targets);
    return this.move(targets, ({ archivedAt }) => ({ archivedAt: archivedAt ?? Date.now() }));
  }

  async trash(targets: SessionRecord[]): Promise<SessionRecord[]> {
    await this.parts.stopper.stop(targets);
    return this.move(targets, ({ deletedAt }) => ({ deletedAt: deletedAt ?? Date.now() }));
  }

  restore(targets: SessionRecord[]): SessionRecord[] {
    return this.move(targets, () => ({ deletedAt: null, archivedAt: null }));
  }

  /** Resolves once none of the store's files holds their text. Only the agent's id stays, so that none is imported again. */
  async erase(targets: SessionRecord[]): Promise<void> {
    const { store } = this.parts;
    for (const session of this.withSubagents(targets).filter(({ deletedAt }) => deletedAt !== null)) {
      store.transaction(() => this.eraseOne(session.id));
      await nextTurn();
    }
    const purge = (): Promise<void> => this.purge();
    return (this.purging = this.purging.then(purge, purge));
  }

  private eraseOne(id: string): void {
    const { store, sessions, conversations, messages } = this.parts;
    const session = sessions.get(id);
    if (!session?.deletedAt) return;
    sessions.remove(id);
    const conversation = conversations.get(session.conversation);
    const sharer = conversation && sessions.all().find((other) => other.conversation === conversation.number);
    if (sharer) conversations.update(conversation.number, { owner: sharer.id });
    else if (conversation) {
      messages.truncate(conversation.number, 0);
      conversations.erase(conversation);
    }
    store.setFact('unpurged', [...this.unpurged(), conversation?.number ?? 0]);
  }

  private unpurged(): number[] {
    return z.array(z.int()).parse(this.parts.store.fact('unpurged') ?? []);
  }

  private async purge(): Promise<void> {
    const { store } = this.parts;
    const numbers = this.unpurged();
    if (numbers.length === 0) return;
    await this.parts.purgeIndex(numbers);
    await store.dropOldCopies();
    store.setFact('unpurged', this.unpurged().slice(numbers.length));
  }

  /** A subagent's conversation is a part of its parent's work, and goes where that goes. */
  private withSubagents(targets: SessionRecord[]): SessionRecord[] {
    const { sessions, conversations } = this.parts;
    const subagents = sessions.all().filter((session) => conversations.get(session.conversation)?.parent);
    const members = new Map(targets.map((session) => [session.id, session]));
    for (let size = 0; size < members.size;) {
      size = members.size;
      for (const session of subagents) if (members.has(session.parentId ?? '')) members.set(session.id, session);
    }
    return [...members.values()];
  }

  private move(
    targets: SessionRecord[],
    changesFor: (session: SessionRecord) => Partial<SessionRecord>,
  ): SessionRecord[] {
    const { store, sessions } = this.parts;
    store.transaction(() =>
      this.withSubagents(targets).forEach((session) => sessions.update(session.id, changesFor(session))),
    );
    return targets.flatMap(({ id }) => sessions.get(id) ?? []);
  }
}
