import { usage } from '../protocol/errors';
import { Highlighter } from '../search/excerpts';
import { toExpression } from '../search/ftsExpression';
import { parseQuery, wantedTerms } from '../search/query';
import { indexedText } from '../search/words';
import type { Store } from '../store/store';

const EXCERPT_LENGTH = 160;
const HEAD_WEIGHT = 8;
/** Scoring cannot be paused, and words that so many rows hold say little about any. Past this, titles and the latest count. */
const MAX_SCORED = 5000;

/** A full-text table with the columns `head` (title, tags) and `body`. */
type Table = 'memory_words' | 'note_words';

export function putWords(store: Store, table: Table, row: number, head: string[], body: string): void {
  const words = [head.join('\n'), body].map((text) => indexedText(text).toString());
  store.run(`INSERT INTO ${table} (rowid, head, body) VALUES (?, ?, ?)`, row, ...words);
}

export interface Ranking {
  total: number;
  rows: number[];
  excerpt: (text: string) => string;
}

/** The best rows for a query in the language of `vsearch`. */
export function rank(store: Store, table: Table, text: string, limit: number): Ranking {
  if (!text.trim()) throw usage('the query is empty. Give some words to search for.');
  const query = parseQuery(text);
  const highlighter = new Highlighter(query ? wantedTerms(query) : []);
  const excerpt = (body: string): string => highlighter.excerpt(body, EXCERPT_LENGTH);
  if (!query) return { total: 0, rows: [], excerpt };
  const { match, negated } = toExpression(query);
  const matching = `SELECT rowid FROM ${table} WHERE ${table} MATCH ?1`;
  const found = negated ? `SELECT rowid FROM ${table} EXCEPT ${matching}` : matching;
  const total = store.value<number>(`SELECT count(*) FROM (${found})`, match) ?? 0;
  if (negated) return { total, excerpt, rows: [...store.numbers(`${found} ORDER BY 1 DESC LIMIT ?2`, match, limit)] };

  function best(expression: string): number[] {
    const oldest = store.value<number>(`${matching} ORDER BY rowid DESC LIMIT 1 OFFSET ${MAX_SCORED}`, expression);
    const sql = `${matching} AND rowid > ?2 ORDER BY bm25(${table}, ${HEAD_WEIGHT}, 1), rowid DESC LIMIT ?3`;
    return [...store.numbers(sql, expression, oldest ?? -1, limit)];
  }
  const named = total > MAX_SCORED ? best(`head : (${match})`) : [];
  return { total, excerpt, rows: [...new Set([...named, ...best(match)])].slice(0, limit) };
}
