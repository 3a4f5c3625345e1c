import { maskCredentials } from '../platform/credentials';
import { oneLine } from '../platform/plainText';
import { Signal } from '../platform/signal';
import { RUNNER_PROTOCOL, type Binding, type Launch, type Snapshot } from '../protocol/runner';

const MAX_DETAIL_LENGTH = 400;

const isSame = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b);

/** Holds the snapshot of one agent. Listeners must not change it. */
export class Reporter {
  readonly changed = new Signal<{ before: Snapshot; after: Snapshot }>();
  snapshot: Snapshot;

  constructor({ model, effort }: Pick<Launch, 'model' | 'effort'>) {
    this.snapshot = {
      ...{ protocol: RUNNER_PROTOCOL, pid: null, turn: 'unknown', reason: 'starting', detail: null, ended: false },
      ...{ changedAt: Date.now(), conversations: [], model, effort, permissionMode: null },
      ...{ canSteer: true, deliveries: {}, outbox: {}, personAt: 0, unusedSince: Date.now(), isWatched: false },
    };
  }

  get conversation(): Binding | undefined {
    return this.snapshot.conversations.at(-1);
  }

  bind(current: Binding): void {
    this.update({ conversations: [...this.snapshot.conversations.filter(({ id }) => id !== current.id), current] });
  }

  update(changes: Partial<Snapshot>): void {
    const before = this.snapshot;
    const after = { ...before, ...changes };
    after.detail &&= oneLine(maskCredentials(after.detail), MAX_DETAIL_LENGTH);
    const names = Object.keys(changes) as (keyof Snapshot)[];
    if (before.ended || names.every((name) => isSame(before[name], after[name]))) return;
    if (after.turn !== before.turn || after.reason !== before.reason) after.changedAt = Date.now();
    this.snapshot = after;
    this.changed.emit({ before, after });
  }
}
