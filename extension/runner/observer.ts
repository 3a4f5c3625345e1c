import { setTimeout as sleep } from 'node:timers/promises';
import type { Driver } from '../agents/agent';
import { maskCredentials } from '../platform/credentials';
import type { JsonObject } from '../platform/json';
import { oneLine } from '../platform/plainText';
import { Signal } from '../platform/signal';
import { RUNNER_PROTOCOL, type Binding, type Snapshot } from '../protocol/runner';
import { TurnTracker, type TurnEvent } from './turnTracker';

const PATIENCE_MS = { 'first-status': 15_000, task: 10_000, failure: 1000, exit: 5000 };
const FAILURE_POLL_MS = 15;
const MAX_DETAIL_LENGTH = 400;

/** Keeps the snapshot of one agent up to date from its signals. */
export class Observer {
  readonly changed = new Signal<Snapshot>();
  snapshot: Snapshot;
  private readonly tracker: TurnTracker;
  private expecting: TurnTracker['expects'];
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly driver: Driver,
    hasTask: boolean,
  ) {
    this.tracker = new TurnTracker(hasTask);
    this.snapshot = {
      ...this.tracker.activity,
      protocol: RUNNER_PROTOCOL,
      pid: null,
      changedAt: Date.now(),
      conversations: [],
      permissionMode: null,
      taskTaken: false,
      ended: false,
    };
  }

  /** The agent's process exists. */
  begin(pid: number, conversationId: string | undefined): void {
    this.update({ pid, conversations: conversationId ? [{ id: conversationId, path: null }] : [] });
    this.take({ event: 'started' });
  }

  async takeHook(payload: JsonObject): Promise<void> {
    const report = await this.driver.readHook(payload);
    if (!report) return;
    this.update({
      conversations: this.conversationsWith(report.conversation),
      permissionMode: report.permissionMode ?? this.snapshot.permissionMode,
      taskTaken: this.snapshot.taskTaken || report.event === 'prompt',
    });
    this.take(report);
  }

  take(signal: TurnEvent): void {
    this.tracker.take(signal);
    const { activity, expects } = this.tracker;
    const isMute = activity.reason === 'no-signal';
    const detail = isMute
      ? `${this.driver.title} reports its state from version ${this.driver.reportsStateSince}`
      : activity.detail;
    this.update({ ...activity, detail, taskTaken: this.snapshot.taskTaken || activity.turn === 'waiting' });
    if (expects === this.expecting) return;
    this.expecting = expects;
    clearTimeout(this.timer);
    if (expects) this.timer = setTimeout(() => this.take({ event: 'gave-up' }), PATIENCE_MS[expects]);
    if (expects === 'failure') void this.lookForFailure();
  }

  /** `turn` is the state that it had when the end began: agents withdraw their status as they leave. */
  end({ turn }: Snapshot, reason: Snapshot['reason'], detail: string | null): void {
    this.update({ turn: turn === 'waiting' ? turn : 'unknown', reason, detail, ended: true });
  }

  private conversationsWith(current: Binding | undefined): Binding[] {
    const { conversations } = this.snapshot;
    return current ? [...conversations.filter(({ id }) => id !== current.id), current] : conversations;
  }

  private async lookForFailure(): Promise<void> {
    const transcript = this.snapshot.conversations.at(-1)?.path;
    while (transcript && this.driver.readFailure && this.expecting === 'failure') {
      // If the transcript cannot be read, the wait runs out and the failure is reported without its kind.
      const failure = await this.driver.readFailure(transcript).catch(() => undefined);
      if (failure) return this.take({ event: 'failed', failure });
      await sleep(FAILURE_POLL_MS);
    }
  }

  private update(changes: Partial<Snapshot>): void {
    const before = this.snapshot;
    const after = { ...before, ...changes };
    after.detail &&= oneLine(maskCredentials(after.detail), MAX_DETAIL_LENGTH);
    if (before.ended || JSON.stringify(after) === JSON.stringify(before)) return;
    if (after.turn !== before.turn || after.reason !== before.reason) after.changedAt = Date.now();
    this.changed.emit((this.snapshot = after));
  }
}
