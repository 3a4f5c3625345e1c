import { open, type FileHandle } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import { asNumber, asObject, isObject, parseJson, type JsonObject } from '../platform/json';
import { LongLine } from './longLine';
import type { Batch, Change } from './reader';

const CHUNK_BYTES = 256 * 1024;
const HEAD_CHUNK_BYTES = 4096;
const LONG_LINE_BYTES = 4 * 1024 * 1024;
const STRING_END_BYTES = 512 * 1024;
const MAX_SHORTENED_LINE_BYTES = 32 * 1024 * 1024;
const FINGERPRINT_BYTES = 256;
const MAX_HEAD_RECORDS = 200;
const LF = 0x0a;
const NOT_AN_OBJECT: Change = { kind: 'skipped', problem: 'a line is not a JSON object' };

/** Gathers one line across chunks, in bounded memory. */
class PartialLine {
  private pieces: Buffer[] = [];
  private bytes = 0;
  private long: LongLine | undefined;

  get isEmpty(): boolean {
    return this.bytes === 0;
  }

  add(piece: Buffer): void {
    this.pieces.push(Buffer.from(piece));
    this.bytes += piece.length;
    if (this.bytes <= LONG_LINE_BYTES) return;
    this.long ??= new LongLine(STRING_END_BYTES, MAX_SHORTENED_LINE_BYTES);
    for (const held of this.pieces.splice(0)) this.long.add(held);
  }

  take(): string {
    const text = this.long ? (this.long.finish() ?? 'too long') : Buffer.concat(this.pieces).toString();
    this.pieces = [];
    this.bytes = 0;
    this.long = undefined;
    return text;
  }
}

/** The lines that end in one chunk of a file. */
interface Lines {
  /** `undefined` for a line that is not a JSON object. */
  records: (JsonObject | undefined)[];
  /** The offset after the last of them. */
  end: number;
  /** The bytes just before `end`, if the chunk holds enough. They are overwritten by the next. */
  tail?: Buffer;
}

function addRecord({ records }: Lines, line: string): void {
  // `trim` also takes a byte order mark and a carriage return.
  const trimmed = line.trim();
  if (!trimmed) return;
  const record = parseJson(trimmed);
  records.push(isObject(record) ? record : undefined);
}

/** The lines from an offset on, a chunk's worth at a time. A half-written last line is left for the next read. */
async function* linesIn(buffer: Buffer, file: FileHandle, from: number, chunkBytes: number): AsyncGenerator<Lines> {
  const partial = new PartialLine();
  for (let offset = from; ;) {
    const { bytesRead } = await file.read(buffer, 0, chunkBytes, offset);
    const lines: Lines = { records: [], end: offset };
    if (bytesRead === 0) {
      const unfinished = partial.take();
      if (unfinished.includes('}\r{')) throw new Error('its lines end in CR alone, and agents write LF');
      addRecord(lines, unfinished);
      if (lines.records[0]) yield lines;
      return;
    }
    const chunk = buffer.subarray(0, bytesRead);
    if (offset === 0 && bytesRead > 1 && [0xfffe, 0xfeff].includes(chunk.readUInt16BE(0)))
      throw new Error('the file is UTF-16, and agents write UTF-8');
    let start = 0;
    for (let end = chunk.indexOf(LF); end !== -1; start = end + 1, end = chunk.indexOf(LF, start)) {
      if (!partial.isEmpty) partial.add(chunk.subarray(start, end));
      addRecord(lines, partial.isEmpty ? chunk.toString('utf8', start, end) : partial.take());
    }
    if (start < bytesRead) partial.add(chunk.subarray(start));
    lines.end += start;
    if (start >= FINGERPRINT_BYTES) lines.tail = chunk.subarray(start - FINGERPRINT_BYTES, start);
    offset += bytesRead;
    if (lines.records.length > 0) yield lines;
  }
}

/** An import opens thousands of files, and a buffer for each would be freed long after its use. */
const spareBuffers: Buffer[] = [];

async function* linesOf(file: FileHandle, from: number, chunkBytes = CHUNK_BYTES): AsyncGenerator<Lines> {
  const buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    yield* linesIn(buffer, file, from, chunkBytes);
  } finally {
    spareBuffers.push(buffer);
  }
}

/** Each record of a file in turn, for a look at its beginning. */
export async function* recordsOf(path: string, from = 0, chunkBytes = CHUNK_BYTES): AsyncGenerator<JsonObject> {
  const file = await open(path);
  try {
    for await (const { records } of linesOf(file, from, chunkBytes))
      for (const record of records) if (record) yield record;
  } finally {
    await file.close();
  }
}

/** The first record near the beginning that passes the test. */
export async function firstRecord(
  path: string,
  test: (record: JsonObject) => boolean = () => true,
): Promise<JsonObject | undefined> {
  let seen = 0;
  for await (const record of recordsOf(path, 0, HEAD_CHUNK_BYTES)) {
    if (test(record)) return record;
    if (++seen > MAX_HEAD_RECORDS) break;
  }
  return undefined;
}

/** Tells an appended file from a rewritten one. */
async function fingerprint(file: FileHandle, offset: number): Promise<number> {
  const length = Math.min(offset, FINGERPRINT_BYTES);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, offset - length);
  return crc32(buffer.subarray(0, bytesRead));
}

export interface Format {
  /** What a record says, or `undefined` for a kind that this format does not have. `memory` lasts between reads. */
  changesOf(record: JsonObject, memory: JsonObject): Change[] | undefined;
  /** What comes before the file's own records, for a fork that only refers to its parent's. */
  inherited?(): AsyncIterable<Change[]>;
}

/** Reads a transcript that grows by lines. The work follows the new bytes only. */
export async function* readJsonLines(path: string, cursor: unknown, format: Format): AsyncGenerator<Batch> {
  const file = await open(path);
  try {
    const saved = asObject(cursor);
    const offset = asNumber(saved.offset) ?? 0;
    const goesOn = offset > 0 && saved.fingerprint === (await fingerprint(file, offset));
    const memory = goesOn ? structuredClone(asObject(saved.memory)) : {};
    let recognised = goesOn;
    let begun = goesOn;
    let hasLines = false;
    for await (const { records, end, tail } of linesOf(file, goesOn ? offset : 0)) {
      const changes: Change[] = [];
      for (const record of records) {
        const read = record && format.changesOf(record, memory);
        if (read) recognised = true;
        // Agents add kinds of bookkeeping with each release; only a file with nothing that we know is a new format.
        for (const change of read ?? (record ? [] : [NOT_AN_OBJECT])) changes.push(change);
      }
      hasLines = true;
      // A file that was emptied or overwritten with something else must not take our copy with it.
      if (!begun && !recognised) continue;
      if (!begun) {
        changes.unshift({ kind: 'restart' });
        if (format.inherited) {
          yield { changes: changes.splice(0, 1), cursor: null };
          for await (const inherited of format.inherited()) yield { changes: inherited, cursor: null };
        }
      }
      begun = true;
      yield {
        changes,
        cursor: {
          offset: end,
          fingerprint: tail ? crc32(tail) : await fingerprint(file, end),
          memory: structuredClone(memory),
        },
      };
    }
    if (!begun && hasLines) throw new Error('its format is not one that we know');
  } finally {
    await file.close();
  }
}
