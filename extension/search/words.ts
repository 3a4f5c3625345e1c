import { withoutEscapes } from '../platform/plainText';

// The index splits at ASCII punctuation and folds ASCII case. Every other rule is here, for texts and queries alike.
// Changing one needs a migration that rebuilds the index.

const NOT_ASCII = /[^\0-\x7f]/;
/** A run of other characters, with the letter before it, to which a leading accent belongs. */
const FOREIGN_RUN = /[a-z]?[^\0-\x7f]+/gi;
const PLAIN_CYRILLIC = /^[а-я]+$/;
const LATIN_ACCENT = /(?<=\p{sc=Latin})\p{M}+/gu;
const SEPARATOR = /[^\p{L}\p{N}\p{M}]|[\ufe00-\ufe0f]/gu;
/** Scripts written without spaces. Each character is a word, so that a real word is a phrase. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/gu;
const WORD = /[a-z0-9\x80-\uffff]+/g;

const CAMEL_JOINT = /[a-z0-9][A-Z]|[A-Z][A-Z][a-z]/g;
const CAMEL_SPLIT = /(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g;
/** Longer runs are hashes and encoded data, whose "parts" would only swell the index. */
const MAX_NAME_LENGTH = 64;
/** A word that no text yields, so that no phrase runs from one name into the next. */
export const NAME_BREAK = ' \u00b7 ';

/** One spelling for a letter's cases, widths and (in Latin) accents. */
export function fold(text: string): string {
  const lower = text.normalize('NFKC').toUpperCase().toLowerCase();
  return lower.normalize('NFD').replace(LATIN_ACCENT, '').normalize('NFC').replaceAll('ё', 'е').replaceAll('ς', 'σ');
}

function normaliseRun(run: string): string {
  if (PLAIN_CYRILLIC.test(run)) return run;
  // Symbols go first, or folding would spell "™" as a word.
  return fold(run.replace(SEPARATOR, ' ')).replace(SEPARATOR, ' ').replace(UNSPACED, ' $& ');
}

export function normalise(raw: string): string {
  const text = withoutEscapes(raw);
  return NOT_ASCII.test(text) ? text.replace(FOREIGN_RUN, normaliseRun) : text;
}

export const wordsOf = (text: string): string[] => normalise(text).toLowerCase().match(WORD) ?? [];

export const splitCamelCase = (text: string): string => text.replace(CAMEL_SPLIT, ' ');

const isNamePart = (code: number): boolean =>
  (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || (code >= 48 && code <= 57);

/** Each distinct camelCase name in the text, split into its parts. */
export function nameParts(raw: string): string {
  const text = withoutEscapes(raw);
  const names = new Set<string>();
  CAMEL_JOINT.lastIndex = 0;
  while (CAMEL_JOINT.test(text)) {
    let start = CAMEL_JOINT.lastIndex;
    let end = start;
    while (isNamePart(text.charCodeAt(start - 1))) start--;
    while (isNamePart(text.charCodeAt(end))) end++;
    if (end - start <= MAX_NAME_LENGTH) names.add(text.slice(start, end));
    CAMEL_JOINT.lastIndex = end;
  }
  return splitCamelCase([...names].join(NAME_BREAK));
}
