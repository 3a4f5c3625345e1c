export interface Disposable {
  dispose(): void;
}

/** One typed event. Listeners run at once, in the order in which they subscribed. */
export class Signal<T> {
  private readonly listeners = new Set<(value: T) => void>();

  subscribe(listener: (value: T) => void): Disposable {
    this.listeners.add(listener);
    return { dispose: () => this.listeners.delete(listener) };
  }

  emit(value: T): void {
    for (const listener of [...this.listeners]) listener(value);
  }

  /** Resolves true as soon as `holds` does, checking now and at each event; false after the timeout or an abort. */
  until(holds: () => boolean, timeoutMs: number, abort?: AbortSignal): Promise<boolean> {
    if (holds()) return Promise.resolve(true);
    if (abort?.aborted) return Promise.resolve(false);
    return new Promise((resolve) => {
      const finish = (held: boolean): void => {
        subscription.dispose();
        clearTimeout(timer);
        abort?.removeEventListener('abort', giveUp);
        resolve(held);
      };
      const giveUp = (): void => finish(false);
      const subscription = this.subscribe(() => holds() && finish(true));
      const timer = setTimeout(giveUp, Math.max(0, timeoutMs));
      abort?.addEventListener('abort', giveUp);
    });
  }
}
