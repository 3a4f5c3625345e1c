import { asObject } from '../platform/json';

export const MAX_REQUEST_BYTES = 8 * 1024 * 1024;
/** A server at work writes an empty line this often, so silence means that it is paused. */
export const HEARTBEAT_MS = 2000;
export const SILENCE_LIMIT_MS = 20_000;

/** The lines of a command's answer. The last is `exit`, or a need that the client meets by asking again. */
export type Frame =
  | { type: 'progress'; out: string; err: string }
  // One line, so that a server's death cannot leave half a result to be printed twice.
  | { type: 'exit'; code: number; out: string; err: string }
  | { type: 'need-stdin' }
  | { type: 'need-answer'; text: string }
  /** The caller is to start this job, which is JSON, and then ask again with `jobStarted`. */
  | { type: 'need-job'; text: string }
  /** The session with this id is to be shown in the caller's terminal. */
  | { type: 'need-terminal'; text: string };

export const isLastFrame = (frame: Frame): boolean => frame.type !== 'progress';

// Checked by hand: loading a schema library would cost every command a third of its time.
export function readFrame(value: unknown): Frame | undefined {
  const { type, text, code, out, err } = asObject(value);
  if (type === 'need-stdin') return { type };
  if (type === 'need-answer' || type === 'need-terminal' || type === 'need-job')
    return typeof text === 'string' ? { type, text } : undefined;
  if (typeof out !== 'string' || typeof err !== 'string') return undefined;
  if (type === 'progress') return { type, out, err };
  return type === 'exit' && typeof code === 'number' ? { type, code, out, err } : undefined;
}
