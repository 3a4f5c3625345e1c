import { createHash } from 'node:crypto';
import { Signal } from '../platform/signal';
import { unknownMemory } from '../protocol/errors';
import type { Author, Memory, MemoryHits, MemorySummary } from '../protocol/knowledge';
import type { Catalogue } from '../sessions/catalogue';
import type { Sessions } from '../sessions/sessions';
import type { Store } from '../store/store';
import { asMarkdown, type Entry, type Proposal } from './entries';
import { putWords, rank } from './ranking';

export interface MemoryRecord extends Entry {
  id: string;
  project: string | null;
  source: { id: string; messages: number[] } | null;
  isEdited: boolean;
  createdAt: number;
  updatedAt: number;
}

export interface Drawn {
  id: string;
  outcome: 'new' | 'updated' | 'unchanged' | 'kept';
}

interface Parts {
  store: Store;
  sessions: Sessions;
  catalogue: Catalogue;
}

/** The same for every retry of whatever makes it. */
export const idFrom = (seed: string): string => createHash('sha256').update(seed).digest('hex').slice(0, 12);

const isSameTitle = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** Memories and their revisions. No revision is ever changed, so no edit and no review loses one. */
export class Memories {
  readonly changed = new Signal<void>();

  constructor(private readonly parts: Parts) {}

  get count(): number {
    return this.parts.store.value<number>('SELECT count(*) FROM memories') ?? 0;
  }

  get(id: string): MemoryRecord | undefined {
    return this.select('id = ?', id)[0];
  }

  require(id: string): MemoryRecord {
    const memory = this.get(id.toLowerCase());
    if (!memory) throw unknownMemory(id);
    return memory;
  }

  latest(limit: number): MemoryRecord[] {
    return this.select('true ORDER BY updated DESC LIMIT ?', limit);
  }

  drawnFrom(sessionId: string): MemoryRecord[] {
    return this.select('source = ? ORDER BY number', sessionId);
  }

  search(query: string, limit: number): MemoryHits {
    const { total, rows, excerpt } = rank(this.parts.store, 'memory_words', query, limit);
    const found = rows.flatMap((row) => this.select('number = ?', row));
    return { total, results: found.map((memory) => ({ ...this.summary(memory), excerpt: excerpt(memory.body) })) };
  }

  summary({ id, title, tags, project, source, isEdited, createdAt, updatedAt }: MemoryRecord): MemorySummary {
    const session = this.parts.sessions.get(source?.id);
    return {
      ...{ id, title, tags, project, edited: isEdited },
      source: source && session ? { ...source, name: this.parts.catalogue.nameOf(session) } : null,
      createdAt: new Date(createdAt).toISOString(),
      updatedAt: new Date(updatedAt).toISOString(),
    };
  }

  describe(memory: MemoryRecord): Memory {
    const revisions = this.revisionsOf(memory.id).map(({ by, at, entry }, index) => ({
      ...{ number: index + 1, by, markdown: asMarkdown(entry) },
      at: new Date(at).toISOString(),
    }));
    return { ...this.summary(memory), body: memory.body, markdown: asMarkdown(memory), revisions };
  }

  /** A person's new entry, or their edit. */
  write(id: string, entry: Entry, project: string | null): MemoryRecord {
    const known = this.get(id);
    if (known && asMarkdown(known) === asMarkdown(entry)) return known;
    const fresh = { id, project, source: null, createdAt: Date.now() };
    return this.revise({ ...fresh, ...known, ...entry, isEdited: true }, 'user');
  }

  /** A review's entries, in one transaction. What it proposes for one that a person has edited is only a suggestion. */
  draw(reviewId: string, session: { id: string; project: string }, proposals: Proposal[]): Drawn[] {
    const drawOne = ({ id: replaced, messages, ...entry }: Proposal, index: number): Drawn => {
      const own = this.drawnFrom(session.id);
      const known =
        own.find(({ id }) => id === replaced) ??
        own.find(({ id }) => this.revisionsOf(id).some((earlier) => isSameTitle(earlier.entry.title, entry.title)));
      const id = known?.id ?? idFrom(`${reviewId} ${index}`);
      if (known?.isEdited) {
        if (!this.revisionsOf(id).some((earlier) => asMarkdown(earlier.entry) === asMarkdown(entry)))
          this.addRevision(id, 'suggestion', entry);
        return { id, outcome: 'kept' };
      }
      if (known && asMarkdown(known) === asMarkdown(entry)) return { id, outcome: 'unchanged' };
      const cited = [...new Set([...(known?.source?.messages ?? []), ...messages])].sort((a, b) => a - b);
      const fresh = { id, project: session.project, isEdited: false, createdAt: Date.now() };
      this.revise({ ...fresh, ...known, ...entry, source: { id: session.id, messages: cited } }, 'review');
      return { id, outcome: known ? 'updated' : 'new' };
    };
    return this.parts.store.transaction(() => proposals.map(drawOne));
  }

  remove(id: string): void {
    const { store } = this.parts;
    store.transaction(() => {
      store.run('DELETE FROM memories WHERE id = ?', id);
      store.follow({ announce: () => this.changed.emit() });
    });
  }

  private select(where: string, value: string | number): MemoryRecord[] {
    const rows = this.parts.store.all<{ record: string }>(`SELECT record FROM memories WHERE ${where}`, value);
    // The store's schema version vouches for their shape.
    return rows.map(({ record }) => JSON.parse(record) as MemoryRecord);
  }

  private revisionsOf(id: string): { by: Author; at: number; entry: Entry }[] {
    const sql = 'SELECT author, at, entry FROM memory_revisions WHERE memory = ? ORDER BY rowid';
    const rows = this.parts.store.all<{ author: Author; at: number; entry: string }>(sql, id);
    return rows.map(({ author, at, entry }) => ({ by: author, at, entry: JSON.parse(entry) as Entry }));
  }

  private addRevision(id: string, by: Author, { title, body, tags }: Entry): void {
    const { store } = this.parts;
    const entry = JSON.stringify({ title, body, tags });
    store.run('INSERT INTO memory_revisions VALUES (?, ?, ?, ?)', id, by, Date.now(), entry);
    store.follow({ announce: () => this.changed.emit() });
  }

  private revise(fields: Omit<MemoryRecord, 'updatedAt'>, by: Author): MemoryRecord {
    const { store } = this.parts;
    const memory = { ...fields, updatedAt: Date.now() };
    const { id, source, updatedAt, title, tags, body } = memory;
    const sql = `INSERT INTO memories (id, source, updated, record) VALUES (?1, ?2, ?3, ?4)
      ON CONFLICT (id) DO UPDATE SET source = ?2, updated = ?3, record = ?4`;
    store.transaction(() => {
      store.run(sql, id, source?.id ?? null, updatedAt, JSON.stringify(memory));
      const row = store.value<number>('SELECT number FROM memories WHERE id = ?', id) ?? 0;
      store.run('DELETE FROM memory_words WHERE rowid = ?', row);
      putWords(store, 'memory_words', row, [title, ...tags], body);
      this.addRevision(id, by, memory);
    });
    return memory;
  }
}
