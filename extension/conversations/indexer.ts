import { stat } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { readerOf } from '../agents';
import type { Batch, Change } from '../agents/reader';
import { errorMessage, ifMissing } from '../platform/failures';
import { Signal } from '../platform/signal';
import type { Store } from '../store/store';
import type { Conversation, Conversations } from './conversations';
import type { Messages } from './messages';
import { Revision } from './revision';

/** Text per transaction: enough to spread the cost of a commit, little enough to keep other requests waiting briefly. */
const SLICE_LENGTH = 600_000;

/** Changes, and the fields of the conversation that hold once they are stored. */
interface Step {
  changes: Change[];
  fields: Partial<Conversation>;
}

interface Job {
  steps: AsyncGenerator<Step> | undefined;
  /** The transcript changed after this reading began. */
  again: boolean;
  waiters: { resolve(): void; reject(error: unknown): void }[];
}

const lengthOf = (change: Change): number =>
  100 +
  ('text' in change
    ? change.text.length
    : change.kind === 'call'
      ? change.input.length + (change.result?.length ?? 0)
      : 0);

/** Keeps our copies up with the agents' transcripts. One lane does all the work, in short slices. */
export class Indexer {
  /** Fires inside the transaction that changed the conversation. */
  readonly written = new Signal<Conversation>();
  private readonly urgent = new Map<number, Job>();
  private readonly background = new Map<number, Job>();
  private unwritten = new Map<number, Step[]>();
  private unwrittenLength = 0;
  private finished: Job[] = [];
  private running = false;

  constructor(
    private readonly store: Store,
    private readonly conversations: Conversations,
    private readonly messages: Messages,
  ) {}

  /** Conversations that are waiting for a first or a long reading. */
  get backlog(): number {
    return this.background.size;
  }

  /** Resolves once all that the transcript holds now is stored. It rejects only if the store fails. */
  sync(number: number, priority: 'urgent' | 'background' = 'urgent'): Promise<void> {
    const job = this.urgent.get(number) ??
      this.background.get(number) ?? { steps: undefined, again: false, waiters: [] };
    job.again = job.steps !== undefined;
    if (priority === 'urgent') this.background.delete(number);
    (priority === 'urgent' || this.urgent.has(number) ? this.urgent : this.background).set(number, job);
    const done = new Promise<void>((resolve, reject) => job.waiters.push({ resolve, reject }));
    if (!this.running) void this.run();
    return done;
  }

  private async run(): Promise<void> {
    this.running = true;
    try {
      for (;;) {
        const [next] = this.urgent.size > 0 ? this.urgent : this.background;
        if (!next) break;
        await this.advance(...next);
        const isIdle = this.urgent.size + this.background.size === 0;
        if (!isIdle && this.unwrittenLength < SLICE_LENGTH) continue;
        this.write();
        if (!isIdle) await nextTurn();
      }
    } catch (error) {
      this.abandon(error);
    }
    this.running = false;
  }

  private async advance(number: number, job: Job): Promise<void> {
    // A new reading starts from the stored cursor.
    if (!job.steps && this.unwritten.has(number)) this.write();
    const next = await (job.steps ??= this.stepsOf(number)).next();
    const isUrgent = this.urgent.delete(number);
    if (!next.done) {
      this.unwritten.set(number, [...(this.unwritten.get(number) ?? []), next.value]);
      for (const change of next.value.changes) this.unwrittenLength += lengthOf(change);
    } else if (job.again) {
      Object.assign(job, { steps: undefined, again: false });
    } else {
      this.background.delete(number);
      this.finished.push(job);
      return isUrgent ? this.write() : undefined;
    }
    // Urgent jobs take turns, so one huge transcript holds up no other.
    if (isUrgent) this.urgent.set(number, job);
  }

  private async *stepsOf(number: number): AsyncGenerator<Step> {
    const conversation = this.conversations.get(number);
    const reader = readerOf(conversation?.agent ?? null);
    if (!conversation || !reader) return;
    const { home, id, cursor } = conversation;
    try {
      const known = conversation.path && (await stat(conversation.path).catch(ifMissing(undefined)));
      const path = known ? conversation.path : await reader.locate(home, id);
      if (!path) return;
      const { size, mtimeMs } = known || (await stat(path));
      const stamp = `${size} ${mtimeMs}`;
      if (stamp === conversation.stamp && path === conversation.path) return;
      const batches: AsyncIterable<Batch> = reader.read({ home, id, path }, cursor);
      for await (const batch of batches) yield { changes: batch.changes, fields: { cursor: batch.cursor } };
      yield { changes: [], fields: { path, stamp, problem: null } };
    } catch (error) {
      yield { changes: [], fields: { problem: errorMessage(error) } };
    }
  }

  private write(): void {
    const pending = [...this.unwritten].sort(([a], [b]) => a - b);
    this.unwritten = new Map();
    this.unwrittenLength = 0;
    if (pending.length > 0)
      this.store.transaction(() => pending.forEach(([number, steps]) => this.apply(number, steps)));
    for (const { waiters } of this.finished.splice(0)) for (const waiter of waiters) waiter.resolve();
  }

  private apply(number: number, steps: Step[]): void {
    const before = this.conversations.get(number);
    if (!before) return;
    const revision = new Revision(this.messages, before);
    for (const { changes } of steps) for (const change of changes) revision.apply(change);
    const after = steps.reduce<Conversation>((record, { fields }) => ({ ...record, ...fields }), revision.finish());
    this.conversations.update(number, after);
    this.written.emit(after);
  }

  /** Every reading is ahead of what was stored, so all start again from their stored cursors when next asked. */
  private abandon(error: unknown): void {
    for (const job of [...this.finished.splice(0), ...this.urgent.values(), ...this.background.values()]) {
      void job.steps?.return(undefined);
      for (const waiter of job.waiters) waiter.reject(error);
    }
    this.urgent.clear();
    this.background.clear();
  }
}
