import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { asNumber, asObject, asString, asStrings, parseJson } from '../platform/json';

// A supervisor and the server share nothing but these files. They are checked by hand, since a schema library would
// add a third to the time that a job takes to start.

export const TAIL_BYTES = 50_000;
/** The status file is this much JSON and then the tail. It has its whole size from the start, so a full disk cannot stop it. */
export const HEADER_BYTES = 1024;
/** A log that reaches this size becomes the older of two, and the one before it goes. */
export const SEGMENT_BYTES = 32 * 1024 * 1024;
/** A supervisor touches its status file this often. */
export const JOB_HEARTBEAT_MS = 1000;

/** What the server asks a caller to start. */
export interface JobOrder {
  id: string;
  label: string;
  sessionId: string;
  command: string[];
  /** Its files go into the first of these that the caller may write to. */
  folders: string[];
}

export interface JobStatus {
  /** The supervisor's, once the command has been tried. */
  pid?: number;
  pidNamespace?: string;
  end?: { at: number; exitCode: number; killed: boolean; tailBytes: number; logBytes: number; problem?: string };
}

/** Flat, so that no folder which a sandbox could swap for a link lies on the way. */
export const jobFiles = (folder: string, id: string): Record<'status' | 'log' | 'olderLog' | 'pipe', string> => ({
  status: join(folder, `job-${id}.status`),
  log: join(folder, `job-${id}.log`),
  olderLog: join(folder, `job-${id}.older.log`),
  pipe: join(folder, `job-${id}.pipe`),
});

/** Every process of a job inherits both. */
export const jobMark = (id: string): string => `VELA_JOB=${id}`;
export const sessionJobsMark = (sessionId: string): string => `VELA_JOB_SESSION=${sessionId}`;

/** A sandbox on Linux has its own, and ends every process in it with the command that it was made for. */
export function pidNamespace(): string {
  try {
    return readlinkSync('/proc/self/ns/pid');
  } catch {
    return '';
  }
}

export function readOrder(value: unknown): JobOrder {
  const { id, label, sessionId, command, folders } = asObject(value);
  const names = { id: String(id), label: String(label), sessionId: String(sessionId) };
  return { ...names, command: asStrings(command), folders: asStrings(folders) };
}

export function readStatus(header: string): JobStatus {
  const { pid, pidNamespace, end } = asObject(parseJson(header));
  const { at, exitCode, killed, tailBytes, logBytes, problem } = asObject(end);
  const count = (value: unknown, max: number): number => Math.min(Math.max(0, Math.trunc(asNumber(value) ?? 0)), max);
  return {
    pid: count(pid, 2 ** 31 - 1) || undefined,
    pidNamespace: asString(pidNamespace),
    end:
      typeof exitCode === 'number'
        ? {
            ...{ at: count(at, 8e15), exitCode: count(exitCode, 2 ** 32), killed: killed === true },
            ...{ tailBytes: count(tailBytes, TAIL_BYTES), logBytes: count(logBytes, 2 * SEGMENT_BYTES) },
            problem: asString(problem),
          }
        : undefined,
  };
}
