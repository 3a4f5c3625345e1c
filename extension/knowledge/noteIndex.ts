import { posix } from 'node:path';
import { asStrings, parseJson } from '../platform/json';
import type { Store } from '../store/store';
import type { Document, Link } from './markdown';
import { putWords } from './ranking';
import { NOTE_ENDING } from './vaultFiles';

/** Links ignore case, and macOS stores an accent apart from its letter. */
const keyOf = (path: string): string => path.replace(NOTE_ENDING, '').normalize('NFC').toLowerCase();
const nameOf = (path: string): string => posix.basename(keyOf(path));

export const titleOf = (path: string, { title }: Document): string =>
  title ?? posix.basename(path).replace(NOTE_ENDING, '');

export interface IndexedNote {
  vault: string;
  path: string;
  title: string;
  tags: string[];
}

/** What the store knows of notes: their words, titles, tags and links, and never their text. */
export class NoteIndex {
  constructor(private readonly store: Store) {}

  count(vault: string): number {
    return this.store.value<number>('SELECT count(*) FROM notes WHERE vault = ?', vault) ?? 0;
  }

  stampOf(vault: string, path: string): string | undefined {
    return this.store.value<string>('SELECT stamp FROM notes WHERE vault = ? AND path = ?', vault, path);
  }

  /** A page of the paths that begin with `prefix`, in order. */
  paths(vault: string, prefix: string, after: string, limit: number): string[] {
    const sql = 'SELECT path FROM notes WHERE vault = ? AND path > max(?, ?) AND path < ? ORDER BY path LIMIT ?';
    const rows = this.store.all<{ path: string }>(sql, vault, prefix, after, `${prefix}\u{10ffff}`, limit);
    return rows.map(({ path }) => path);
  }

  at(row: number): IndexedNote | undefined {
    const sql = 'SELECT vault, path, title, tags FROM notes WHERE number = ?';
    const [note] = this.store.all<Record<keyof IndexedNote, string>>(sql, row);
    return note && { ...note, tags: asStrings(parseJson(note.tags)) };
  }

  put(vault: string, path: string, stamp: string, document: Document): void {
    const { store } = this;
    const { aliases, tags, links, text, properties } = document;
    const title = titleOf(path, document);
    const sql = 'INSERT INTO notes (vault, path, name, stamp, title, tags) VALUES (?, ?, ?, ?, ?, ?)';
    store.run(sql, vault, path, nameOf(path), stamp, title, JSON.stringify(tags));
    const row = store.value<number>('SELECT last_insert_rowid()') ?? 0;
    for (const { kind, target } of links)
      store.run('INSERT INTO note_links VALUES (?, ?, ?, ?)', row, kind, target, nameOf(target));
    const values = Object.values(properties)
      .flat()
      .filter((value) => typeof value !== 'object');
    putWords(store, 'note_words', row, [title, keyOf(path), ...aliases, ...tags], [...values, text].join('\n'));
  }

  remove(vault: string, path: string): void {
    const row = this.store.value<number>('SELECT number FROM notes WHERE vault = ? AND path = ?', vault, path);
    if (row === undefined) return;
    this.store.run('DELETE FROM note_words WHERE rowid = ?', row);
    this.store.run('DELETE FROM note_links WHERE note = ?', row);
    this.store.run('DELETE FROM notes WHERE number = ?', row);
  }

  /** As Obsidian does: beside the note, else from the top of the vault, else the shortest path that ends so. */
  resolve(vault: string, from: string, target: string, namesakes = this.named(vault, target)): string | null {
    const key = keyOf(target);
    const beside = key.startsWith('/') ? undefined : posix.join(posix.dirname(keyOf(from)), key);
    return (
      namesakes.find((path) => keyOf(path) === beside) ??
      namesakes.find((path) => keyOf(path) === key.replace(/^\//, '')) ??
      namesakes.find((path) => keyOf(path).endsWith(`/${key}`)) ??
      null
    );
  }

  backlinks(vault: string, path: string): string[] {
    const sql = `SELECT path, target FROM note_links CROSS JOIN notes ON number = note
      WHERE note_links.name = ? AND vault = ? ORDER BY path`;
    const namesakes = this.named(vault, path);
    const links = this.store
      .all<Pick<Link, 'target'> & { path: string }>(sql, nameOf(path), vault)
      .filter((link) => link.path !== path && this.resolve(vault, link.path, link.target, namesakes) === path);
    return [...new Set(links.map((link) => link.path))];
  }

  private named(vault: string, target: string): string[] {
    const sql = 'SELECT path FROM notes WHERE vault = ? AND name = ? ORDER BY length(path), path';
    return this.store.all<{ path: string }>(sql, vault, nameOf(target)).map(({ path }) => path);
  }
}
