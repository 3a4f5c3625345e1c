import { rmSync } from 'node:fs';
import type { Server } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { compare } from 'semver';
import type { Paths } from '../platform/paths';
import type { ServerInfo } from '../protocol/methods';
import { startingMark } from '../protocol/startServer';
import { VERSION } from '../protocol/version';
import type { Workflow } from '../workflows/workflow';
import type { Seat } from './election';
import { Router, type Candidacy } from './router';
import { openHost } from './wiring';

export type Mode = 'editor' | 'by-hand' | 'on-demand';
type End = 'quit' | 'stepped-down';

const CHECK_INTERVAL_MS = 2000;
const IDLE_EXIT_MS = 60_000;
/** A server that cannot open the store stays this long, to tell those who wait for it why. */
const EXPLAIN_MS = 1000;

export function outranks(candidate: Candidacy, owner: Candidacy): boolean {
  const order = compare(candidate.version, owner.version);
  return order > 0 || (order === 0 && candidate.host === 'editor' && owner.host === 'headless');
}

/** One spell as the owner of the store, from the election to stepping down. */
export async function serveTerm(
  paths: Paths,
  mode: Mode,
  listener: Server,
  seat: Seat,
  onReady: () => void,
): Promise<End> {
  const info: ServerInfo = {
    pid: process.pid,
    version: VERSION,
    host: mode === 'editor' ? 'editor' : 'headless',
    generation: seat.generation,
  };
  let finish: (end: End) => void;
  const finished = new Promise<End>((resolve) => (finish = resolve));
  const quit = (): void => void (mode === 'editor' || setImmediate(finish, 'quit'));

  const opening = openHost({ paths, info, quit, isOwner: () => seat.isHeld() });
  const router = new Router(
    opening.then(({ host }) => host),
    (candidate) => {
      if (outranks(candidate, info)) setImmediate(finish, 'stepped-down');
      return outranks(candidate, info);
    },
  );
  listener.on('request', (request, response) => router.route(request, response));

  try {
    const opened = await opening.catch(async (error: unknown) => {
      await sleep(EXPLAIN_MS);
      throw error;
    });
    rmSync(startingMark(paths), { force: true });
    onReady();
    const { sessions, history, store, jobStore, workflowStore, schedules, settings } = opened.host;
    const isWaitingOutALimit = ({ tasks }: Workflow): boolean =>
      settings.current.workflow.retryAfterLimitMinutes > 0 && tasks.some(({ pause }) => pause);
    const timer = setInterval(() => {
      const isIdle =
        router.idleMs > IDLE_EXIT_MS &&
        history.backlog === 0 &&
        jobStore.all().length + schedules.all().length === 0 &&
        !sessions.all().some(({ host, reason }) => host || reason === 'preparing') &&
        !workflowStore.all().some(isWaitingOutALimit);
      if (!store.isOpen || !seat.isHeld()) finish('stepped-down');
      else if (isIdle && mode === 'on-demand') finish('quit');
    }, CHECK_INTERVAL_MS);
    const end = await finished;
    clearInterval(timer);
    // The store first: a successor is elected as soon as the socket closes, and must find the files at rest.
    opened.close();
    return end;
  } finally {
    if (seat.isHeld()) rmSync(startingMark(paths), { force: true });
    listener.close();
    listener.closeAllConnections();
  }
}
