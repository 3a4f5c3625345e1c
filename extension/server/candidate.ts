import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, isNobodyListening } from '../platform/failures';
import { asObject } from '../platform/json';
import type { Paths } from '../platform/paths';
import { post } from '../protocol/post';
import { prepareDataFolder } from '../protocol/startServer';
import { VERSION } from '../protocol/version';
import { loadEngine } from '../platform/sqlite/database';
import { contend, currentOwner } from './election';
import { serveTerm, type Mode } from './term';

/** Leaves the election to the one that this server stepped down for. */
const STAND_BACK_MS = 300;
const BUSY_RETRY_MS = 200;

/** Stays connected to the owner for as long as it lives, so as to notice its death at once. */
async function follow(paths: Paths, socket: string, mode: Mode): Promise<'dead' | 'gone' | 'not-needed'> {
  const hangUp = new AbortController();
  const candidacy = { version: VERSION, host: mode === 'editor' ? 'editor' : 'headless' };
  const onAnswer = (answer: unknown): void => {
    if (mode === 'on-demand' && asObject(answer).yielding !== true) hangUp.abort();
  };
  try {
    await post(paths, socket, '/v1/follow', candidacy, onAnswer, {
      silenceLimitMs: mode === 'on-demand' ? undefined : 0,
      abort: hangUp.signal,
    });
    return hangUp.signal.aborted ? 'not-needed' : 'gone';
  } catch (error) {
    if (isNobodyListening(error)) return 'dead';
    if (errorCode(error) === 'ECONNRESET' || errorCode(error) === 'EPIPE') return 'gone';
    // A paused owner still has the store open, so it is never replaced.
    if (errorCode(error) !== 'EAGAIN' && errorCode(error) !== 'server-silent') throw error;
    return mode === 'on-demand' ? 'not-needed' : sleep(BUSY_RETRY_MS, 'gone');
  }
}

/** Serves whenever no better server does. Returns when this one is no longer wanted; throws if it cannot serve. */
export async function standForElection(
  paths: Paths,
  mode: Mode,
  onElected: () => void = () => undefined,
): Promise<void> {
  void loadEngine().catch(() => undefined); // opening the store reports it
  for (;;) {
    prepareDataFolder(paths);
    const owner = currentOwner(paths);
    const found = await follow(paths, owner.socket, mode);
    if (found === 'not-needed') return;
    if (found === 'gone') continue;
    const listener = createServer();
    const seat = await contend(paths, listener, owner.generation);
    if (!seat) continue;
    const end = await serveTerm(paths, mode, listener, seat, onElected);
    if (end === 'quit' || mode === 'on-demand') return;
    await sleep(STAND_BACK_MS);
  }
}
