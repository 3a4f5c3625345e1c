import { performance } from 'node:perf_hooks';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** Turning the event loop, or waking from a sleep, is itself a little work. */
const EMPTY_TURNS_MS = 0.15;
const EMPTY_SLEEP_MS = 0.3;
/** Two long jobs at once would otherwise wait for each other. */
const MAX_WAIT_MS = 20;

/**
 * Pauses a long job until the thread has nothing else to do. A request takes several turns of the event loop to arrive
 * and be answered, so with one turn for each slice of the job it would wait for as many slices.
 */
export async function giveWay(): Promise<void> {
  const began = performance.now();
  // The first of these may come before the loop has looked at its sockets.
  await nextTurn();
  await nextTurn();
  let isBusy = performance.now() - began > EMPTY_TURNS_MS;
  while (isBusy && performance.now() - began < MAX_WAIT_MS) {
    const before = performance.eventLoopUtilization();
    await sleep(1);
    isBusy = performance.eventLoopUtilization(before).active > EMPTY_SLEEP_MS;
  }
}
