import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats a check until it neither throws nor returns something falsy, and returns that. */
export async function until<T>(
  what: string,
  check: () => T | Promise<T>,
  timeoutMs = Number(process.env.TEST_PATIENCE_MS ?? 40_000),
): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let failure;
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      failure = error;
    }
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}${failure ? `: ${failure.message}` : ''}`);
    await sleep(25);
  }
}

/** For checks that assert: repeats until they hold. */
export const eventually = (check: () => unknown, timeoutMs?: number) =>
  until('an assertion to hold', async () => (await check(), true), timeoutMs);
