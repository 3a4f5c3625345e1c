import { setTimeout as sleep } from 'node:timers/promises';
import type { Driver } from '../agents/agent';
import type { Reporter } from './reporter';
import { TurnTracker, type TurnEvent } from './turnTracker';

const PATIENCE_MS = { 'first-status': 15_000, task: 10_000, failure: 1000, exit: 5000 };
const FAILURE_POLL_MS = 15;

/** Keeps the state of an agent in a terminal up to date from its signals. */
export class Observer {
  private readonly tracker: TurnTracker;
  private timer: NodeJS.Timeout | undefined;
  expecting: TurnTracker['expects'];

  constructor(
    private readonly driver: Driver,
    private readonly reporter: Reporter,
    hasTask: boolean,
    /** After each signal, the end of a wait included. */
    private readonly onSignal: () => void,
  ) {
    this.tracker = new TurnTracker(hasTask);
  }

  take(signal: TurnEvent): void {
    this.tracker.take(signal);
    const { activity, expects } = this.tracker;
    const isMute = activity.reason === 'no-signal';
    const { title, versions } = this.driver;
    const detail = isMute
      ? `${title} may be at a start-up dialog, or of a version other than ${versions}`
      : activity.detail;
    this.reporter.update({ ...activity, detail });
    if (expects !== this.expecting) {
      this.expecting = expects;
      clearTimeout(this.timer);
      if (expects) this.timer = setTimeout(() => this.take({ event: 'gave-up' }), PATIENCE_MS[expects]);
      if (expects === 'failure') void this.lookForFailure();
    }
    this.onSignal();
  }

  private async lookForFailure(): Promise<void> {
    const transcript = this.reporter.conversation?.path;
    while (transcript && this.driver.readFailure && this.expecting === 'failure') {
      // If the transcript cannot be read, the wait runs out and the failure is reported without its kind.
      const failure = await this.driver.readFailure(transcript).catch(() => undefined);
      if (failure) return this.take({ event: 'failed', failure });
      await sleep(FAILURE_POLL_MS);
    }
  }
}
