import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';

/** Waking from a sleep is itself a little work. */
const QUIET_MS = 0.25;
/** Two long jobs at once would otherwise wait for each other. */
const MAX_WAIT_MS = 15;

/**
 * Pauses a long job until the thread has nothing else to do. A request takes several turns of the event loop to arrive
 * and be answered, so with one turn for each slice of the job it would wait for as many slices.
 */
export async function giveWay(): Promise<void> {
  for (const began = performance.now(); performance.now() - began < MAX_WAIT_MS;) {
    const before = performance.eventLoopUtilization();
    await sleep(1);
    if (performance.eventLoopUtilization(before).active < QUIET_MS) return;
  }
}
