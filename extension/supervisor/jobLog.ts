import { closeSync, openSync, renameSync, writeSync } from 'node:fs';
import { errorMessage } from '../platform/failures';
import { SEGMENT_BYTES, TAIL_BYTES } from '../protocol/jobFiles';

/** A job's output: on disk up to a cap, and its end in memory whatever happens to the disk. */
export class JobLog {
  private readonly ring = Buffer.alloc(TAIL_BYTES);
  private total = 0;
  private file: number | undefined;
  private segmentBytes = 0;
  private olderBytes = 0;
  private failure: unknown;

  constructor(private readonly files: { log: string; olderLog: string }) {
    this.toDisk(Buffer.alloc(0));
  }

  get bytesOnDisk(): number {
    return this.segmentBytes + this.olderBytes;
  }

  get tail(): Buffer {
    const at = this.total % TAIL_BYTES;
    return this.total < TAIL_BYTES
      ? this.ring.subarray(0, at)
      : Buffer.concat([this.ring.subarray(at), this.ring.subarray(0, at)]);
  }

  get problem(): string | undefined {
    const missing = this.total - this.bytesOnDisk;
    if (this.failure) return `the log lacks ${missing} bytes (${errorMessage(this.failure).slice(0, 200)})`;
    if (missing > 0) return `the log is capped, and lacks the first ${missing} bytes`;
    return this.olderBytes > 0 ? 'the first part of the log is in the .older.log file beside it' : undefined;
  }

  write(bytes: Buffer): void {
    const last = bytes.subarray(-TAIL_BYTES);
    const copied = last.copy(this.ring, (this.total + bytes.length - last.length) % TAIL_BYTES);
    last.copy(this.ring, 0, copied);
    this.total += bytes.length;
    this.toDisk(bytes);
  }

  /** A log that cannot be written must not change how the command ends. */
  private toDisk(bytes: Buffer): void {
    try {
      if (this.file !== undefined && this.segmentBytes + bytes.length > SEGMENT_BYTES) {
        closeSync(this.file);
        this.file = undefined;
        renameSync(this.files.log, this.files.olderLog);
        [this.olderBytes, this.segmentBytes] = [this.segmentBytes, 0];
      }
      // Exclusive, so that it never follows a link.
      this.file ??= openSync(this.files.log, 'wx', 0o600);
      for (let at = 0; at < bytes.length;) {
        const written = writeSync(this.file, bytes, at);
        at += written;
        this.segmentBytes += written;
      }
    } catch (error) {
      this.failure = error;
    }
  }
}
