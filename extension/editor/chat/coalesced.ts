/** Runs `work` one at a time. Calls made meanwhile share one later run, which so sees all that they were made for. */
export function coalesced(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () => {
    next ??= running.then(() => {
      next = undefined;
      return work();
    });
    // A failure belongs to the callers of that run.
    running = next.catch(() => undefined);
    return next;
  };
}
