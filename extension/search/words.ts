import { withoutEscapes } from '../platform/plainText';
import { copyNames, NAME_BYTES_PER_BYTE } from './names';

// The index splits at ASCII punctuation and folds ASCII case. Every other rule is here and in names.ts, for texts and queries alike.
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

const SPACE = 0x20;
const MAX_BYTES_PER_UNIT = 3;
const SCRATCH_BYTES = 1024 * 1024;

/** One spelling for a letter's cases, widths and (in Latin) accents. */
export function fold(text: string): string {
  const lower = text.normalize('NFKC').toUpperCase().toLowerCase();
  return lower.normalize('NFD').replace(LATIN_ACCENT, '').normalize('NFC').replaceAll('ё', 'е').replaceAll('ς', 'σ');
}

/** A space around each character. Splitting the text would make a string of each, which is several times slower. */
function spacedOut(run: string): string {
  const spaced = Buffer.alloc(run.length * 4 + 2, ' ', 'utf16le');
  for (let at = 0; at < run.length; at++) spaced.writeUInt16LE(run.charCodeAt(at), at * 4 + 2);
  return spaced.toString('utf16le');
}

function normaliseRun(run: string): string {
  if (!NEEDS_FOLDING.test(run)) return run;
  if (PLAIN_HAN.test(run)) return spacedOut(run);
  // Symbols go first, or folding would spell "™" as a word.
  const letters = run.replace(SEPARATOR, ' ');
  return NEEDS_FOLDING.test(letters) ? fold(letters).replace(SEPARATOR, ' ').replace(UNSPACED, ' $& ') : letters;
}

function normalise(text: string): string {
  return NEEDS_FOLDING.test(text) ? text.replace(FOREIGN_RUN, normaliseRun) : text;
}

export const wordsOf = (text: string): string[] => normalise(withoutEscapes(text)).toLowerCase().match(WORD) ?? [];

/** Serves for all but long texts, so that an import allocates little for each message. */
const scratch = Buffer.allocUnsafeSlow(SCRATCH_BYTES);

/** What the index is given for a text, in UTF-8: its words, then the parts of its names. The next call overwrites it. */
export function indexedText(raw: string): Buffer {
  const text = withoutEscapes(raw);
  const normalised = normalise(text);
  // Names come from the text as it was written, since folding changes case. If that differs, it goes first and is cut off.
  const room = (text.length + normalised.length) * MAX_BYTES_PER_UNIT + text.length * NAME_BYTES_PER_BYTE + 2;
  const buffer = room <= scratch.length ? scratch : Buffer.allocUnsafe(room);
  const textEnd = buffer.write(text, 1) + 2;
  buffer[0] = buffer[textEnd - 1] = SPACE;
  const [start, end] = normalised === text ? [0, textEnd] : [textEnd, textEnd + buffer.write(normalised, textEnd)];
  return buffer.subarray(start, copyNames(buffer.subarray(0, textEnd), buffer, end));
}
