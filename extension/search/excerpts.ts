import { maskCredentials } from '../platform/credentials';
import { plainText, withoutEscapes } from '../platform/plainText';
import type { Term } from './query';
import { fold } from './words';

const BEFORE = 60;
/** Credentials are masked before the cut, in a window that is wider than any of them. */
const MASKING_MARGIN = 4000;

const foldInPlace = (text: string): string =>
  text.replace(/[^\0-\x7f]/g, (character) => {
    const folded = fold(character);
    return folded.length === 1 ? folded : character;
  });

const isLetter = (character = ''): boolean => /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]/u.test(character);
const isUpper = (character = ''): boolean => character !== character.toLowerCase();

/** Finds where a query's terms stand in a text that the index has matched. */
export class Highlighter {
  private readonly pattern: RegExp | undefined;

  constructor(terms: Term[]) {
    const sources = terms.flatMap(({ spellings, prefix }) =>
      spellings.map((words) => words.join('[^\\p{L}\\p{N}]{0,200}') + (prefix ? '[\\p{L}\\p{N}]{0,40}' : '')),
    );
    this.pattern =
      sources.length > 0 ? new RegExp(sources.sort((a, b) => b.length - a.length).join('|'), 'giu') : undefined;
  }

  /** Matches that are whole words or whole parts of a name, as `[start, end]`. */
  *spans(text: string): Generator<[number, number]> {
    if (!this.pattern) return;
    const isEdge = (at: number): boolean =>
      !isLetter(text[at - 1]) ||
      !isLetter(text[at]) ||
      (isUpper(text[at]) && !(isUpper(text[at - 1]) && isUpper(text[at + 1] ?? 'A')));
    for (const searched of [() => text, () => foldInPlace(text)]) {
      let found = false;
      for (const { index, 0: match } of searched().matchAll(this.pattern)) {
        if (!isEdge(index) || !isEdge(index + match.length)) continue;
        found = true;
        yield [index, index + match.length];
      }
      if (found) return;
    }
  }

  /** One line around the first match, safe to print. */
  excerpt(raw: string, length: number): string {
    const text = withoutEscapes(raw);
    const [at = 0] = this.firstSpan(text);
    const from = Math.max(0, at - MASKING_MARGIN);
    const to = at + length + MASKING_MARGIN;
    const line = plainText(maskCredentials(text.slice(from, to)))
      .replace(/\s+/g, ' ')
      .trim();
    // A match inside a credential is masked with it.
    const [match = Math.max(0, line.indexOf('[masked]'))] = this.firstSpan(line);
    const earliest = Math.max(0, Math.min(match - BEFORE, line.length - length));
    const space = line.indexOf(' ', earliest);
    const start = earliest > 0 && space !== -1 && space < match ? space + 1 : earliest;
    const shown = line.slice(start, start + length).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
    return `${start > 0 || from > 0 ? '…' : ''}${shown}${start + length < line.length || to < text.length ? '…' : ''}`;
  }

  private firstSpan(text: string): [number, number] | [] {
    for (const span of this.spans(text)) return span;
    return [];
  }
}
