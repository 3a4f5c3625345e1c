import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { Signal } from '../platform/signal';
import type { Sender } from '../protocol/mail';
import type { Store } from '../store/store';
import { MAX_MESSAGES, messageId, positionOf } from './messageIds';

const ROLES = ['user', 'assistant', 'tool'] as const;

export interface Message {
  id: number;
  role: (typeof ROLES)[number];
  time: number | null;
  /** For a tool call: the tool's name. `text` is then its input. */
  tool: string | null;
  text: string;
  result: string | null;
  /** For a message from another session. */
  from?: Sender;
}

type Row = Omit<Message, 'role' | 'result' | 'from'> & {
  role: 0 | 1 | 2;
  result: string | Buffer | null;
  sender: string | null;
};

/** A few long results hold much of all text, and are seldom read. */
const DEFLATE_FROM_LENGTH = 3000;
/** zlib's last chunk lives until a full collection, and at its default size an import would hold 15 MB of them. */
const DEFLATE_OPTIONS = { level: 1, chunkSize: 2048 };
const packed = (result: string | null): Row['result'] =>
  result && result.length >= DEFLATE_FROM_LENGTH ? deflateRawSync(result, DEFLATE_OPTIONS) : result;
const unpacked = (result: Row['result']): string | null =>
  Buffer.isBuffer(result) ? inflateRawSync(result).toString() : result;

/** Our copy of every message. Its signals fire inside the writing transaction, so an index can keep in step. */
export class Messages {
  readonly added = new Signal<Message>();
  /** The ids from `from` up to, and not including, `to`. */
  readonly removed = new Signal<{ from: number; to: number }>();

  constructor(private readonly store: Store) {}

  /** Positions from `from` up to, and not including, `to`. */
  slice(conversation: number, from: number, to: number): Message[] {
    const sql = 'SELECT id, role, time, tool, text, result, sender FROM messages WHERE id >= ? AND id < ?';
    const rows = this.store.all<Row>(
      sql,
      messageId(conversation, Math.max(0, from)),
      messageId(conversation, Math.min(to, MAX_MESSAGES)),
    );
    return rows.map(({ id, role, time, tool, text, result, sender }) => {
      const message: Message = { id, role: ROLES[role], time, tool, text, result: unpacked(result) };
      // The store's schema version vouches for its shape.
      return sender === null ? message : { ...message, from: JSON.parse(sender) as Sender };
    });
  }

  at(conversation: number, position: number): Message | undefined {
    return this.slice(conversation, position, position + 1)[0];
  }

  add(message: Message): void {
    const { id, role, time, tool, text, result, from } = message;
    this.store.run(
      'INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?)',
      id,
      ROLES.indexOf(role),
      time,
      tool,
      text,
      packed(result),
      from ? JSON.stringify(from) : null,
    );
    this.added.emit(message);
  }

  replace(message: Message): void {
    this.remove(message.id, message.id + 1);
    this.add(message);
  }

  /** Removes the message at this position and all after it. */
  truncate(conversation: number, position: number): void {
    this.remove(messageId(conversation, position), messageId(conversation + 1, 0));
    this.store.run('DELETE FROM message_keys WHERE conversation = ? AND position >= ?', conversation, position);
  }

  /** Where the last `count` user messages begin. */
  startOfLastTurns(conversation: number, count: number): number | undefined {
    const sql =
      'SELECT min(id) FROM (SELECT id FROM messages WHERE id >= ? AND id < ? AND role = 0 ORDER BY id DESC LIMIT ?)';
    const id = this.store.value<number | null>(sql, messageId(conversation, 0), messageId(conversation + 1, 0), count);
    return id ? positionOf(id) : undefined;
  }

  positionOfKey(conversation: number, key: string): number | undefined {
    return this.store.value<number>(
      'SELECT position FROM message_keys WHERE conversation = ? AND key = ?',
      conversation,
      key,
    );
  }

  setKey(conversation: number, key: string, position: number): void {
    this.store.run('INSERT OR REPLACE INTO message_keys VALUES (?, ?, ?)', conversation, key, position);
  }

  private remove(from: number, to: number): void {
    this.removed.emit({ from, to });
    this.store.run('DELETE FROM messages WHERE id >= ? AND id < ?', from, to);
  }
}
