import { errorMessage } from '../platform/failures';
import type { Delivery, Ending, Outcome } from '../protocol/mail';
import { takes } from '../protocol/runner';
import type { Reporter } from './reporter';

/** How long an idle agent gets to take a message. `codex queue` needs up to ten seconds. */
const PATIENCE_MS = 25_000;

const without = <T>(record: Record<string, T>, id: string): Record<string, T> =>
  Object.fromEntries(Object.entries(record).filter(([each]) => each !== id));

/** Hands each message to the agent at most once, and keeps what became of it until a server has stored that. */
export class Courier {
  private readonly seen = new Set<string>();
  /** Those given up on are among these, since a late receipt still counts. */
  private readonly untaken = new Map<string, Delivery>();
  private timer: NodeJS.Timeout | undefined;
  private said = 0;

  constructor(
    private readonly reporter: Reporter,
    private readonly send: (delivery: Delivery) => Promise<void>,
  ) {
    reporter.changed.subscribe(({ before, after }) => before.turn !== after.turn && this.watchIdleness());
  }

  has(id: string): boolean {
    return this.seen.has(id);
  }

  /** False if the agent cannot take it now. */
  offer(delivery: Delivery): boolean {
    const taken = takes(this.reporter.snapshot);
    if (taken === 'none' || (taken === 'steering' && !delivery.steer)) return false;
    this.expect(delivery);
    this.hand(delivery);
    return true;
  }

  /** Holds back every other message until the agent has taken this one. */
  expect(delivery: Delivery): void {
    this.seen.add(delivery.id);
    this.untaken.set(delivery.id, delivery);
    this.set(delivery.id, { state: 'handed' });
  }

  hand(delivery: Delivery): void {
    this.send(delivery).then(
      () => this.watchIdleness(),
      (error: unknown) => this.untaken.delete(delivery.id) && this.fail(delivery.id, errorMessage(error)),
    );
  }

  /** Records that the agent has the first message that fits, and returns it. */
  took(fits: (delivery: Delivery) => boolean, joined: boolean): Delivery | undefined {
    const delivery = [...this.untaken.values()].find(fits);
    if (!delivery) return undefined;
    this.untaken.delete(delivery.id);
    this.set(delivery.id, { state: 'taken', joined });
    return delivery;
  }

  /** The turn's last words answer every message that it took. */
  turnEnded(ending: Ending, reply: string): void {
    for (const [id, outcome] of Object.entries(this.reporter.snapshot.deliveries))
      if (outcome.state === 'taken') this.set(id, { state: 'answered', joined: outcome.joined, ending, reply });
  }

  /** Has the server queue a message as the user's. */
  say(text: string): void {
    this.reporter.update({ outbox: { ...this.reporter.snapshot.outbox, [`said-${++this.said}`]: text } });
  }

  /** One that was given up on may have been taken since the server looked, and then stays. */
  forget(id: string): void {
    const { deliveries, outbox } = this.reporter.snapshot;
    const isOver = deliveries[id]?.state === 'answered' || deliveries[id]?.state === 'failed';
    this.reporter.update({ deliveries: isOver ? without(deliveries, id) : deliveries, outbox: without(outbox, id) });
  }

  private set(id: string, outcome: Outcome): void {
    this.reporter.update({ deliveries: { ...this.reporter.snapshot.deliveries, [id]: outcome } });
  }

  private fail(id: string, problem: string): void {
    this.set(id, { state: 'failed', problem });
  }

  private watchIdleness(): void {
    clearTimeout(this.timer);
    const { turn, deliveries } = this.reporter.snapshot;
    const id = Object.keys(deliveries).find((each) => deliveries[each]?.state === 'handed');
    if (turn !== 'waiting' || id === undefined) return;
    const problem = 'it was handed over, but the agent has not taken it; its own settings may hold or refuse messages';
    this.timer = setTimeout(() => this.untaken.has(id) && this.fail(id, problem), PATIENCE_MS).unref();
  }
}
