import { withoutEscapes } from '../platform/plainText';

// The index splits at ASCII punctuation and folds ASCII case. Every other rule is here, for texts and queries alike.
// Changing one needs a migration that rebuilds the index.

/** Lower-case Russian needs no more work than ASCII does. */
const NEEDS_FOLDING = /[^\0-\x7fа-я]/;
/** A run of other characters, with the letter before it, to which a leading accent belongs. */
const FOREIGN_RUN = /[a-z]?[^\0-\x7f]+/gi;
const PLAIN_HAN = /^[\u4e00-\u9fa5]+$/;
const LATIN_ACCENT = /(?<=\p{sc=Latin})\p{M}+/gu;
const SEPARATOR = /[^\p{L}\p{N}\p{M}]|[\ufe00-\ufe0f]/gu;
/** Scripts written without spaces. Each character is a word, so that a real word is a phrase. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/gu;
const WORD = /[a-z0-9\x80-\uffff]+/g;

const CAMEL_JOINT = /[a-z0-9][A-Z]|[A-Z][A-Z][a-z]/g;
/** Longer runs are hashes and encoded data, whose "parts" would only swell the index. */
const MAX_NAME_LENGTH = 64;
/** A word that no text yields, so that no phrase runs from one name into the next. */
const NAME_BREAK = ' \u00b7 ';

/** One spelling for a letter's cases, widths and (in Latin) accents. */
export function fold(text: string): string {
  const lower = text.normalize('NFKC').toUpperCase().toLowerCase();
  return lower.normalize('NFD').replace(LATIN_ACCENT, '').normalize('NFC').replaceAll('ё', 'е').replaceAll('ς', 'σ');
}

function normaliseRun(run: string): string {
  if (!NEEDS_FOLDING.test(run)) return run;
  if (PLAIN_HAN.test(run)) return ` ${run.split('').join(' ')} `;
  // Symbols go first, or folding would spell "™" as a word.
  return fold(run.replace(SEPARATOR, ' ')).replace(SEPARATOR, ' ').replace(UNSPACED, ' $& ');
}

function normalise(text: string): string {
  return NEEDS_FOLDING.test(text) ? text.replace(FOREIGN_RUN, normaliseRun) : text;
}

export const wordsOf = (text: string): string[] => normalise(withoutEscapes(text)).toLowerCase().match(WORD) ?? [];

/** By character code: 1 for a lower-case letter or digit, 2 for a capital, 0 for any other. */
const CASES = Uint8Array.from({ length: 128 }, (_, code) =>
  /[a-z0-9]/.test(String.fromCharCode(code)) ? 1 : /[A-Z]/.test(String.fromCharCode(code)) ? 2 : 0,
);
const caseAt = (text: string, at: number): number =>
  at >= 0 && at < text.length && text.charCodeAt(at) < 128 ? (CASES[text.charCodeAt(at)] ?? 0) : 0;

/** Puts a space at each joint of a camelCase name: `parseHTTPResponse` has two. */
export function splitCamelCase(text: string): string {
  let split = '';
  let from = 0;
  for (let at = 1; at < text.length; at++) {
    if (caseAt(text, at) !== 2) continue;
    const before = caseAt(text, at - 1);
    if (before === 1 || (before === 2 && caseAt(text, at + 1) === 1 && text.charCodeAt(at + 1) >= 97))
      split += `${text.slice(from, (from = at))} `;
  }
  return split + text.slice(from);
}

/** Each distinct camelCase name in the text. */
function namesIn(text: string): Set<string> {
  const names = new Set<string>();
  for (CAMEL_JOINT.lastIndex = 0; CAMEL_JOINT.test(text);) {
    let start = CAMEL_JOINT.lastIndex;
    let end = start;
    while (caseAt(text, start - 1)) start--;
    while (caseAt(text, end)) end++;
    if (end - start <= MAX_NAME_LENGTH) names.add(text.slice(start, end));
    CAMEL_JOINT.lastIndex = end;
  }
  return names;
}

/** What the index is given for a text: its words, then the parts of its names. */
export function indexedText(raw: string): string {
  const text = withoutEscapes(raw);
  let indexed = normalise(text);
  for (const name of namesIn(text)) indexed += NAME_BREAK + splitCamelCase(name);
  return indexed;
}
