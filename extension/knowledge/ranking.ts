import { usage } from '../protocol/errors';
import { Highlighter } from '../search/excerpts';
import { toExpression } from '../search/ftsExpression';
import { parseQuery, wantedTerms } from '../search/query';
import { indexedText } from '../search/words';
import type { Store } from '../store/store';

const EXCERPT_LENGTH = 160;
const HEAD_WEIGHT = 8;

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
  const order = negated ? '1 DESC' : `bm25(${table}, ${HEAD_WEIGHT}, 1), rowid DESC`;
  return {
    total: store.value<number>(`SELECT count(*) FROM (${found})`, match) ?? 0,
    rows: [...store.numbers(`${found} ORDER BY ${order} LIMIT ?2`, match, limit)],
    excerpt,
  };
}
