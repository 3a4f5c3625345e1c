import { setImmediate as nextTurn } from 'node:timers/promises';
import { conversationOf, messageId } from '../conversations/messageIds';
import type { Message, Messages } from '../conversations/messages';
import type { Store } from '../store/store';
import type { Expression } from './ftsExpression';
import { indexedText } from './words';

/** Text per table. SQLite cannot pause a query or a merge, so this bounds how long either blocks the server. */
const SHARD_LENGTH = 30_000_000;
const PURGE_STEP_PAGES = 200;
/** Fewer, larger merges than FTS5's default, and one segment for each transaction. */
const FTS_SETTINGS = { automerge: 24, crisismerge: 48, hashsize: 16 * 1024 * 1024 };

/** A hit is a message's id with what kind of message it is, so that ranking reads no other table. */
export const HIT_KINDS = { talk: 0, tool: 1, searchCall: 2 } as const;
const KIND_COUNT = 4;
export const hitMessage = (hit: number): number => Math.floor(hit / KIND_COUNT);
export const hitKind = (hit: number): number => hit - hitMessage(hit) * KIND_COUNT;
/** No hit of this conversation is lower, and all of those before it are. */
export const firstHitOf = (conversation: number): number => messageId(conversation, 0) * KIND_COUNT;

export interface Shard {
  first: number;
  last: number;
  length: number;
}

export const searchableText = ({ tool, text, result }: Message): string =>
  tool === null ? text : `${tool}: ${text}${result ? `\n${result}` : ''}`;

function kindOf({ tool, text }: Message): number {
  if (tool === null) return HIT_KINDS.talk;
  return /(^|[\s;&|(/])vsearch\s/.test(text) ? HIT_KINDS.searchCall : HIT_KINDS.tool;
}

/** The full-text index. It holds no text, only which messages have which words. */
export class WordIndex {
  private cached: Shard[] | undefined;
  private readonly held: Message[] = [];

  constructor(
    private readonly store: Store,
    messages: Messages,
    private readonly shardLength = SHARD_LENGTH,
  ) {
    messages.added.subscribe((message) => this.add(message));
    messages.removed.subscribe(({ from, to }) => this.remove(from, to));
  }

  get shards(): Shard[] {
    return (this.cached ??= this.store.all<Shard>('SELECT first, last, length FROM word_shards ORDER BY first'));
  }

  shardOf(conversation: number): Shard | undefined {
    return this.shards.findLast(({ first }) => first <= conversation);
  }

  /** The hits in one shard, or in one conversation of it, in order. */
  hits({ first }: Shard, { match, negated }: Expression, conversation?: number): Float64Array {
    const within = conversation === undefined ? '' : 'AND rowid >= ?2 AND rowid < ?3';
    const bounds = conversation === undefined ? [] : [firstHitOf(conversation), firstHitOf(conversation + 1)];
    const matching = `SELECT rowid FROM words_${first} WHERE words_${first} MATCH ?1 ${within}`;
    const rows = negated ? `SELECT rowid FROM words_${first} WHERE true ${within} EXCEPT ${matching}` : matching;
    return this.store.numbers(rows, match, ...bounds);
  }

  /** A deletion only marks words as gone. This rewrites the shards of these conversations without them, a little at a time. */
  async purge(conversations: number[]): Promise<void> {
    const { store } = this;
    const written = (): number => store.value<number>('SELECT total_changes()') ?? 0;
    for (const { first } of new Set(conversations.flatMap((conversation) => this.shardOf(conversation) ?? []))) {
      // FTS5's own rule: a step that changes fewer than two rows had nothing left to do.
      for (; ; await nextTurn()) {
        const before = written();
        store.run(`INSERT INTO words_${first} (words_${first}, rank) VALUES ('merge', ${-PURGE_STEP_PAGES})`);
        if (written() - before < 2) break;
      }
    }
  }

  /** Held until the transaction ends: many other statements make FTS5 write out a small segment, which must then be merged. */
  private add(message: Message): void {
    if (this.held.push(message) > 1) return;
    this.store.follow({
      finish: () => this.writeHeld(),
      undo: () => {
        this.held.length = 0;
        this.cached = undefined;
      },
    });
  }

  private writeHeld(): void {
    // Each shard that grows, with its statement: the same string is found among those prepared faster than an equal one.
    const inserts = new Map<Shard, string>();
    for (const message of this.held.splice(0)) {
      const conversation = conversationOf(message.id);
      const text = searchableText(message);
      const shard = this.writableShard(conversation);
      const insert = inserts.get(shard) ?? `INSERT INTO words_${shard.first} (rowid, words) VALUES (?, ?)`;
      this.store.run(insert, message.id * KIND_COUNT + kindOf(message), indexedText(text));
      shard.last = Math.max(shard.last, conversation);
      shard.length += text.length;
      inserts.set(shard, insert);
    }
    for (const { first, last, length } of inserts.keys())
      this.store.run('INSERT OR REPLACE INTO word_shards VALUES (?, ?, ?)', first, last, length);
  }

  private remove(from: number, to: number): void {
    this.writeHeld();
    const shard = this.shardOf(conversationOf(from));
    if (shard)
      this.store.run(
        `DELETE FROM words_${shard.first} WHERE rowid >= ? AND rowid < ?`,
        from * KIND_COUNT,
        to * KIND_COUNT,
      );
  }

  private writableShard(conversation: number): Shard {
    const shard = this.shardOf(conversation);
    if (shard && (shard !== this.shards.at(-1) || conversation <= shard.last || shard.length < this.shardLength))
      return shard;
    const added = { first: shard ? conversation : 0, last: conversation, length: 0 };
    this.store.run(
      `CREATE VIRTUAL TABLE words_${added.first} USING fts5(words, content='', contentless_delete=1, tokenize='ascii')`,
    );
    for (const [name, value] of Object.entries(FTS_SETTINGS))
      this.store.run(`INSERT INTO words_${added.first} (words_${added.first}, rank) VALUES (?, ?)`, name, value);
    this.shards.push(added);
    return added;
  }
}
