import { createHash } from 'node:crypto';
import { splitHeading } from '../protocol/heading';
import type { Image, Outcome, Sender } from '../protocol/mail';
import { Records } from '../store/records';
import type { Store } from '../store/store';

/** What is kept of a message for as long as its recipient is. */
export interface Envelope {
  id: string;
  to: string;
  /** Absent for the user's own. */
  from?: Sender;
  /** The agent that answers for it: the sender, or the one whose shell that is. */
  author: string | null;
  /** Names it in the recipient's transcript. Nobody can know it before it is delivered. */
  mark: string | null;
  digest: string;
  at: number;
}

/** A message that is still on its way, or whose turn is still running. */
export interface Mail extends Envelope {
  order: number;
  heading?: string;
  text: string;
  images: Image[];
  steer: boolean;
  standing:
    | { state: 'stored' | 'paused' }
    | { state: 'handing'; launchId: string; since: number }
    | { state: 'taken'; launchId: string; joined: boolean }
    | { state: 'failed'; problem: string };
}

export interface Closed extends Envelope {
  standing: Extract<Outcome, { state: 'answered' | 'failed' }>;
}

export const digestOf = (text: string): string => createHash('sha256').update(text).digest('base64');

/** Every message, in the store. Only those that are open are also in memory. */
export class MailStore extends Records<string, Mail> {
  private lastOrder: number;

  constructor(store: Store) {
    super(store, { name: 'mail', key: 'id', keyOf: ({ id }) => id });
    this.lastOrder = this.all().reduce((last, { order }) => Math.max(last, order), 0);
  }

  add(mail: Omit<Mail, 'order'>): Mail {
    return this.put({ ...mail, order: ++this.lastOrder });
  }

  find(id: string): Mail | Closed | undefined {
    return this.get(id) ?? this.closedWhere('id', id);
  }

  /** A message in a transcript without its heading, if that is truly one of ours. */
  attribute(whole: string): { text: string; from: Sender } | undefined {
    const split = splitHeading(whole);
    if (!split) return undefined;
    const from = (this.all().find(({ mark }) => mark === split.mark) ?? this.closedWhere('mark', split.mark))?.from;
    return from && { text: split.text, from };
  }

  to(sessionId: string): Mail[] {
    return this.all()
      .filter(({ to }) => to === sessionId)
      .sort((a, b) => a.order - b.order);
  }

  /** Drops the text, which the recipient's transcript now has. */
  close({ id, to, from, author, mark, digest, at }: Envelope, standing: Closed['standing']): void {
    const record = JSON.stringify({ id, to, from, author, mark, digest, at, standing } satisfies Closed);
    this.store.transaction(() => {
      this.store.run('INSERT OR REPLACE INTO closed_mail VALUES (?, ?, ?, ?, ?, ?)', id, to, author, at, mark, record);
      this.remove(id);
    });
  }

  countSince(author: string, to: string, since: number): number {
    const sql = 'SELECT count(*) FROM closed_mail WHERE recipient = ? AND author = ? AND at > ?';
    const open = this.to(to).filter((mail) => mail.author === author && mail.at > since);
    return open.length + (this.store.value<number>(sql, to, author, since) ?? 0);
  }

  private closedWhere(column: 'id' | 'mark', value: string): Closed | undefined {
    const record = this.store.value<string>(`SELECT record FROM closed_mail WHERE ${column} = ?`, value);
    // The store's schema version vouches for its shape.
    return record === undefined ? undefined : (JSON.parse(record) as Closed);
  }
}
