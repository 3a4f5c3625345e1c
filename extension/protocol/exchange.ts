import { errorCode, isNobodyListening } from '../platform/failures';
import type { Paths } from '../platform/paths';
import { dataFolderUnusable, sandboxed, serverUnreachable, UserError } from './errors';
import { post } from './post';

const RETRY_MS = 10;
const PATIENCE_MS = 20_000;
/** Long enough for a server that is already waiting to take over. */
const START_AFTER_MS = 30;

export interface Server {
  paths: Paths;
  /** The editor has a candidate of its own, so it starts no headless one. */
  startOnDemand: boolean;
  /** How long to go on without an answer. */
  patienceMs?: number;
}

/**
 * Posts until `onValue` has returned true for a line of the answer. The server may die at any moment, so this repeats
 * the request, and starts a server if there is none.
 */
export async function exchange(
  { paths, startOnDemand, patienceMs = PATIENCE_MS }: Server,
  route: string,
  body: unknown,
  onValue: (value: unknown) => boolean,
  abort?: AbortSignal,
): Promise<void> {
  let lostAt: number | undefined;
  for (;;) {
    abort?.throwIfAborted();
    const attempt = { began: Date.now(), complete: false };
    let failure: unknown = new Error('it closed the connection');
    try {
      paths.linkSocketFolder();
      await post(paths, paths.serverSocket, route, body, (value) => (attempt.complete ||= onValue(value)), { abort });
    } catch (error) {
      failure = error;
    }
    if (attempt.complete) return;
    if (failure instanceof UserError) throw failure;
    const code = errorCode(failure);
    if (code === 'EPERM') throw sandboxed();
    if (code === 'EACCES' || code === 'ENOTDIR' || code === 'EROFS') throw dataFolderUnusable(paths.home, failure);
    // A long wait that one server served is no evidence against the next.
    if (lostAt === undefined || Date.now() - attempt.began > 1000) lostAt = Date.now();
    if (Date.now() - lostAt >= patienceMs) throw serverUnreachable(paths.log, failure);
    if (startOnDemand && isNobodyListening(failure) && (code === 'ENOENT' || Date.now() - lostAt >= START_AFTER_MS))
      (await import('./startServer')).startServer(paths);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
