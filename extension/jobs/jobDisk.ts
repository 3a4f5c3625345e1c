import { existsSync, mkdirSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Paths } from '../platform/paths';
import { readRegularFile } from '../platform/regularFile';
import { HEADER_BYTES, jobFiles, readStatus, TAIL_BYTES, type JobStatus } from '../protocol/jobFiles';
import type { JobRecord } from './jobStore';

const MAX_PIECE_BYTES = 256 * 1024;

function read(
  path: string,
  range: (size: number) => [number, number],
): { bytes: Buffer; size: number; touchedAt: number } | undefined {
  const file = readRegularFile(path, range);
  return typeof file === 'object'
    ? { bytes: file.bytes, size: file.stats.size, touchedAt: file.stats.mtimeMs }
    : undefined;
}

/** The server's side of a job's files. A sandbox may have written them, so it only ever reads and unlinks them. */
export class JobDisk {
  constructor(private readonly paths: Paths) {
    mkdirSync(dirname(paths.jobStop('any')), { recursive: true, mode: 0o700 });
  }

  foldersFor({ sessionId }: JobRecord): string[] {
    return [this.paths.jobs, this.paths.requests(sessionId)];
  }

  filesOf(job: JobRecord): ReturnType<typeof jobFiles> | undefined {
    return this.foldersFor(job)
      .map((folder) => jobFiles(folder, job.id))
      .find(({ status }) => existsSync(status));
  }

  status(job: JobRecord): (JobStatus & { touchedAt: number }) | undefined {
    const files = this.filesOf(job);
    const header = files && read(files.status, () => [0, HEADER_BYTES]);
    return header && { ...readStatus(header.bytes.toString()), touchedAt: header.touchedAt };
  }

  tail(job: JobRecord): Buffer {
    const files = this.filesOf(job);
    const end = this.status(job)?.end;
    if (!files) return Buffer.alloc(0);
    if (end) return read(files.status, () => [HEADER_BYTES, HEADER_BYTES + end.tailBytes])?.bytes ?? Buffer.alloc(0);
    const parts = [files.olderLog, files.log].map((path) =>
      read(path, (size) => [Math.max(0, size - TAIL_BYTES), size]),
    );
    return Buffer.concat(parts.flatMap((part) => part?.bytes ?? [])).subarray(-TAIL_BYTES);
  }

  /** What the log has gained, for a view that follows it. One that is far behind skips ahead. */
  readOn(job: JobRecord, from: number): { bytes: Buffer; next: number } | undefined {
    const log = this.filesOf(job)?.log;
    const start = (size: number): number => Math.max(from > size ? 0 : from, size - MAX_PIECE_BYTES);
    const piece = log === undefined ? undefined : read(log, (size) => [start(size), size]);
    return piece && { bytes: piece.bytes, next: piece.size };
  }

  askToStop({ id }: JobRecord): void {
    writeFileSync(this.paths.jobStop(id), '');
  }

  remove(job: JobRecord): void {
    rmSync(this.paths.jobStop(job.id), { force: true });
    for (const path of this.foldersFor(job).flatMap((folder) => Object.values(jobFiles(folder, job.id)))) {
      try {
        unlinkSync(path);
      } catch {
        // It was never there, or a sandbox has put a folder in its place, which goes with the session's.
      }
    }
  }
}
