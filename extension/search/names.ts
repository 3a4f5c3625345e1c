// camelCase names and their parts. This works on UTF-8 bytes, because a string for each name and part cost twice as much.

/** Longer runs are hashes and encoded data, whose "parts" would only swell the index. */
const MAX_NAME_BYTES = 64;
/** A word that no text yields, so that no phrase runs from one name into the next. */
const NAME_BREAK = Buffer.from(' \u00b7 ');
const SPACE = 0x20;
/** The most that `copyNames` writes for each byte of a text, as for "aB aC". */
export const NAME_BYTES_PER_BYTE = 4;

const isUpper = (byte = 0): boolean => (byte - 0x41) >>> 0 < 26;
const isLower = (byte = 0): boolean => (byte - 0x61) >>> 0 < 26;
const isDigit = (byte = 0): boolean => (byte - 0x30) >>> 0 < 10;
const isInName = (byte = 0): boolean => isLower(byte) || isUpper(byte) || isDigit(byte);

/** Whether a new part begins here: `parseHTTPResponse` has two joints. The text must have a byte on either side. */
function isJoint(text: Buffer, at: number): boolean {
  if (!isUpper(text[at])) return false;
  const before = text[at - 1];
  return isLower(before) || isDigit(before) || (isUpper(before) && isLower(text[at + 1]));
}

function nextJoint(text: Buffer, from: number): number {
  for (let at = from, length = text.length | 0; at < length; at++)
    if (isUpper(text[at]) && isJoint(text, at)) return at;
  return -1;
}

/** Copies with a space at each joint, and returns where the copy ends. */
function copySplit(text: Buffer, from: number, to: number, target: Buffer, offset: number): number {
  let end = offset;
  for (let at = from; at < to; at++) {
    if (isJoint(text, at)) target[end++] = SPACE;
    target[end++] = text[at] ?? 0;
  }
  return end;
}

export function splitCamelCase(text: string): string {
  const bytes = Buffer.from(` ${text} `);
  const split = Buffer.allocUnsafe(bytes.length * 2);
  return split.toString('utf8', 0, copySplit(bytes, 1, bytes.length - 1, split, 0));
}

function isSameName(text: Buffer, other: number, from: number, to: number): boolean {
  for (let at = from; at < to; at++) if (text[other + at - from] !== text[at]) return false;
  return !isInName(text[other + to - from]);
}

/**
 * Writes the parts of each distinct name in `text` to `target`, and returns where they end.
 * The text must begin and end with a space.
 */
export function copyNames(text: Buffer, target: Buffer, offset: number): number {
  /** Where a name first stood, by its hash. Of two with one hash the second is written again, which does no harm. */
  const seen = new Map<number, number>();
  let end = offset;
  for (let at = nextJoint(text, 1); at !== -1; at = nextJoint(text, at)) {
    let from = at;
    while (isInName(text[from - 1])) from--;
    let hash = 0;
    for (at = from; isInName(text[at]); at++) hash = (hash * 31 + (text[at] ?? 0)) & 0xffffff;
    const other = seen.get(hash);
    if (at - from > MAX_NAME_BYTES || (other !== undefined && isSameName(text, other, from, at))) continue;
    seen.set(hash, from);
    for (let index = 0; index < NAME_BREAK.length; index++) target[end++] = NAME_BREAK[index] ?? 0;
    end = copySplit(text, from, at, target, end);
  }
  return end;
}
