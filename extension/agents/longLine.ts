const QUOTE = 0x22;
const BACKSLASH = 0x5c;
/** A `\uXXXX` escape. */
const LONGEST_ESCAPE = 6;

/** The nearest place at or after `from` that is inside neither an escape nor a UTF-8 character. */
function safeCut(bytes: Buffer, from: number): number {
  let plain = 0;
  for (let at = from; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    if (plain >= LONGEST_ESCAPE && (byte & 0xc0) !== 0x80) return at;
    // A backslash that follows an ordinary byte always begins an escape.
    if (byte === BACKSLASH && plain > 0) return at;
    plain = byte === BACKSLASH ? 0 : plain + 1;
  }
  return -1;
}

/**
 * Takes a JSON line of any length in pieces, and keeps only the two ends of each very long string in it.
 * Transcripts hold images and logs of many megabytes on one line.
 */
export class LongLine {
  private readonly kept: Buffer[] = [];
  private keptBytes = 0;
  private text: { head: Buffer | undefined; rest: Buffer[]; restBytes: number; dropped: number } | undefined;
  private escaped = false;

  constructor(
    private readonly endBytes: number,
    private readonly maxBytes: number,
  ) {}

  add(piece: Buffer): void {
    let start = 0;
    for (let at = 0; at < piece.length; at++) {
      const byte = piece[at];
      if (this.escaped) this.escaped = false;
      else if (byte === BACKSLASH) this.escaped = true;
      else if (byte === QUOTE) {
        this.take(piece.subarray(start, this.text ? at : at + 1));
        start = this.text ? at : at + 1;
        if (this.text) this.closeString();
        else this.text = { head: undefined, rest: [], restBytes: 0, dropped: 0 };
      }
    }
    this.take(piece.subarray(start));
  }

  /** The shortened line, or `undefined` if it is too long even so. */
  finish(): string | undefined {
    return this.keptBytes > this.maxBytes ? undefined : Buffer.concat(this.kept).toString();
  }

  private keep(bytes: Buffer): void {
    this.keptBytes += bytes.length;
    if (this.keptBytes <= this.maxBytes) this.kept.push(bytes);
  }

  private take(bytes: Buffer): void {
    const { text } = this;
    if (!text) return this.keep(Buffer.from(bytes));
    text.rest.push(Buffer.from(bytes));
    text.restBytes += bytes.length;
    if (text.restBytes <= 3 * this.endBytes) return;
    const all = Buffer.concat(text.rest);
    const headEnd = text.head ? 0 : safeCut(all, this.endBytes);
    const tailStart = safeCut(all, all.length - this.endBytes);
    if (headEnd === -1 || tailStart <= headEnd) return;
    text.head ??= Buffer.from(all.subarray(0, headEnd));
    text.dropped += tailStart - headEnd;
    text.rest = [Buffer.from(all.subarray(tailStart))];
    text.restBytes = all.length - tailStart;
  }

  private closeString(): void {
    const { head, rest = [], dropped = 0 } = this.text ?? {};
    if (head) this.keep(Buffer.concat([head, Buffer.from(`\\n[… ${dropped} bytes left out …]\\n`)]));
    for (const bytes of rest) this.keep(bytes);
    this.text = undefined;
  }
}
