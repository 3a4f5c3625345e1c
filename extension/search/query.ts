import { usage } from '../protocol/errors';
import { splitCamelCase } from './names';
import { wordsOf } from './words';

const MAX_WORDS = 500;
const MAX_LENGTH = 50_000;
/** Deeper parentheses are text. SQLite's own parser gives up at about a hundred. */
const MAX_DEPTH = 12;

/** Words that must stand together, in one of these spellings: `getUser` is also `get user`. */
export interface Term {
  kind: 'term';
  spellings: string[][];
  prefix: boolean;
}

export type Query = Term | { kind: 'not'; operand: Query } | { kind: 'and' | 'or'; operands: Query[] };

type Token = Term | '(' | ')' | 'AND' | 'OR' | 'NOT';

function termOf(text: string, prefix: boolean): Term[] {
  const whole = wordsOf(text);
  const parts = wordsOf(splitCamelCase(text));
  if (whole.length === 0) return [];
  return [{ kind: 'term', spellings: parts.length > whole.length ? [whole, parts] : [whole], prefix }];
}

/** Parentheses group only at the edges of a word, and only those that the word does not close itself. */
function wordTokens(word: string): Token[] {
  const opening = /^\(*/.exec(word)?.[0].length ?? 0;
  let end = word.length;
  while (end > opening && word[end - 1] === ')') end--;
  const text = word.slice(opening, end);
  const ownedByWord = Math.max(0, text.split('(').length - text.split(')').length);
  const middle: Token[] = text === 'AND' || text === 'OR' || text === 'NOT' ? [text] : termOf(text, text.endsWith('*'));
  return [
    ...Array<Token>(opening).fill('('),
    ...middle,
    ...Array<Token>(Math.max(0, word.length - end - ownedByWord)).fill(')'),
  ];
}

function tokensOf(text: string): Token[] {
  const tokens = [...text.matchAll(/"([^"]*)"(\*?)|[^\s"]+/g)].flatMap(([word, phrase, star]) =>
    phrase === undefined ? wordTokens(word) : termOf(phrase, star === '*' || phrase.endsWith('*')),
  );
  const unmatched = new Set<number>();
  const open: number[] = [];
  tokens.forEach((token, index) => {
    if (token === '(') open.push(index);
    if (token !== ')') return;
    const start = open.pop();
    if (start === undefined || open.length >= MAX_DEPTH) unmatched.add(index).add(start ?? index);
  });
  for (const index of open) unmatched.add(index);
  return tokens.filter((_, index) => !unmatched.has(index));
}

const joined = (kind: 'and' | 'or', operands: Query[]): Query | undefined =>
  operands.length > 1 ? { kind, operands } : operands[0];

/** Reads up to the closing parenthesis. An operator that lacks an operand is the word itself. */
function parseGroup(tokens: Token[]): Query | undefined {
  const alternatives: Query[] = [];
  let required: Query[] = [];
  let negated = false;
  const add = (operand: Query | undefined): void => {
    if (operand) required.push(negated ? { kind: 'not', operand } : operand);
    negated = false;
  };
  const closeAlternative = (): void => {
    const alternative = joined('and', required);
    if (alternative) alternatives.push(alternative);
    required = [];
  };
  for (let token = tokens.shift(); token !== undefined && token !== ')'; token = tokens.shift()) {
    const hasRight = tokens[0] !== undefined && tokens[0] !== ')';
    if (token === '(') add(parseGroup(tokens));
    else if (typeof token !== 'string') add(token);
    else if (token === 'NOT' && hasRight) negated = !negated;
    else if (!hasRight || negated || required.length === 0) add(termOf(token, false)[0]);
    else if (token === 'OR') closeAlternative();
  }
  closeAlternative();
  return joined('or', alternatives);
}

/** Any text is a query. One that holds no word at all gives `undefined`. */
export function parseQuery(text: string): Query | undefined {
  if (text.length > MAX_LENGTH)
    throw usage(`The query has over ${MAX_LENGTH} characters. Search for a shorter part of it.`);
  if (wordsOf(text).length > MAX_WORDS)
    throw usage(`The query has over ${MAX_WORDS} words. Search for a shorter part of it.`);
  return parseGroup(tokensOf(text));
}

/** The terms that a match contains, as against those that it must lack. */
export function wantedTerms(query: Query, wanted = true): Term[] {
  if (query.kind === 'term') return wanted ? [query] : [];
  return query.kind === 'not'
    ? wantedTerms(query.operand, !wanted)
    : query.operands.flatMap((each) => wantedTerms(each, wanted));
}
