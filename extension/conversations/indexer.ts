import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { readerOf } from '../agents';
import { isDatabase, type Change } from '../agents/reader';
import { errorMessage, ifMissing } from '../platform/failures';
import { Signal } from '../platform/signal';
import type { Store } from '../store/store';
import type { Conversation, Conversations } from './conversations';
import type { Messages } from './messages';
import { Revision, type Attribute } from './revision';

/** Text that is written at once: little enough that other requests wait only briefly. */
const SLICE_LENGTH = 300_000;
/** Text to a commit. Each makes a segment of the word index, and many small ones would have to be merged. */
const COMMIT_LENGTH = 4_800_000;

/** Changes, and the fields of the conversation that hold once they are stored. */
interface Step {
  changes: Change[];
  fields: Partial<Conversation>;
  /** Dates a conversation whose records carry no time. */
  modifiedAt?: number;
}

interface Waiter {
  resolve(): void;
  reject(error: unknown): void;
}

interface Job {
  steps: AsyncGenerator<Step> | undefined;
  /** The transcript changed after this reading began. */
  again: boolean;
  /** For a conversation in a database, whose file says nothing about it: its stamp when it was last seen. */
  stamp?: string;
  waiters: Waiter[];
}

const lengthOf = (change: Change): number =>
  100 +
  ('text' in change
    ? change.text.length
    : change.kind === 'call'
      ? change.input.length + (change.result?.length ?? 0)
      : 0);

export const fileStamp = ({ size, mtimeMs }: Stats): string => `${size} ${mtimeMs}`;

/** Keeps our copies up with the agents' transcripts. One lane does all the work, in short slices. */
export class Indexer {
  /** Fires inside the transaction that changed the conversation. */
  readonly written = new Signal<Conversation>();
  private readonly urgent = new Map<number, Job>();
  private readonly background = new Map<number, Job>();
  private unwritten = new Map<number, Step[]>();
  private unwrittenLength = 0;
  private uncommittedLength = 0;
  /** Those whose transcripts have been read to the end. */
  private readonly awaitingCommit: Waiter[] = [];
  /** Made here, because a closure made in `write` would keep that slice's text alive until the commit. */
  private readonly follower = { undo: (cause: unknown): void => this.abandon(cause) };
  private running = false;

  constructor(
    private readonly store: Store,
    private readonly conversations: Conversations,
    private readonly messages: Messages,
    private readonly attribute: Attribute = () => undefined,
  ) {}

  /** Conversations that are waiting for a first or a long reading. */
  get backlog(): number {
    return this.background.size;
  }

  /** Resolves once all that the transcript holds now is stored. It rejects only if the store fails. */
  sync(number: number, priority: 'urgent' | 'background' = 'urgent', stamp?: string): Promise<void> {
    const job: Job = this.urgent.get(number) ??
      this.background.get(number) ?? { steps: undefined, again: false, waiters: [] };
    job.again = job.steps !== undefined;
    job.stamp = stamp ?? job.stamp;
    if (priority === 'urgent') this.background.delete(number);
    (priority === 'urgent' || this.urgent.has(number) ? this.urgent : this.background).set(number, job);
    const done = new Promise<void>((resolve, reject) => job.waiters.push({ resolve, reject }));
    if (!this.running) void this.run();
    return done;
  }

  /** Like `sync`, but it only waits for what has been asked for already. */
  whenRead(number: number): Promise<void> {
    const waiters = (this.urgent.get(number) ?? this.background.get(number))?.waiters ?? this.awaitingCommit;
    return new Promise((resolve, reject) => (waiters.length > 0 ? waiters.push({ resolve, reject }) : resolve()));
  }

  private async run(): Promise<void> {
    this.running = true;
    try {
      for (let wasBusy = false; ;) {
        const [next] = this.urgent.size > 0 ? this.urgent : this.background;
        if (next) {
          await this.advance(...next);
          if (this.unwrittenLength < SLICE_LENGTH) continue;
          await this.writeSlice();
          wasBusy = true;
        } else {
          this.commit();
          if (wasBusy) await this.store.emptyLog();
          wasBusy = false;
          // Whoever heard of the commit may have asked for more.
          if (this.urgent.size + this.background.size === 0) break;
        }
      }
    } catch (error) {
      this.abandon(error);
    }
    this.running = false;
  }

  private async advance(number: number, job: Job): Promise<void> {
    // A new reading starts from the stored cursor.
    if (!job.steps && this.unwritten.has(number)) this.write();
    const next = await (job.steps ??= this.stepsOf(number, job.stamp)).next();
    // It was abandoned meanwhile.
    if (this.urgent.get(number) !== job && this.background.get(number) !== job) return;
    const isUrgent = this.urgent.delete(number);
    if (!next.done) {
      this.unwritten.set(number, [...(this.unwritten.get(number) ?? []), next.value]);
      for (const change of next.value.changes) this.unwrittenLength += lengthOf(change);
    } else if (job.again) {
      Object.assign(job, { steps: undefined, again: false });
    } else {
      // A job that waited long is in V8's old space, from where even a dead one keeps its last text alive.
      job.steps = undefined;
      this.background.delete(number);
      this.awaitingCommit.push(...job.waiters);
      return isUrgent ? this.commit() : undefined;
    }
    // Urgent jobs take turns, so one huge transcript holds up no other.
    if (isUrgent) this.urgent.set(number, job);
  }

  private async *stepsOf(number: number, seen: string | undefined): AsyncGenerator<Step> {
    const conversation = this.conversations.get(number);
    const reader = readerOf(conversation?.agent ?? null);
    if (!conversation || conversation.erased || !reader) return;
    const { home, id, cursor } = conversation;
    let modifiedAt = Date.now();
    try {
      const known = conversation.path && (await stat(conversation.path).catch(ifMissing(undefined)));
      const path = known ? conversation.path : await reader.locate?.(home, id);
      if (!path) return;
      const stats = known || (await stat(path));
      modifiedAt = Math.round(stats.mtimeMs);
      const stamp = isDatabase(path) ? (seen ?? conversation.stamp) : fileStamp(stats);
      if (!isDatabase(path) && stamp === conversation.stamp && path === conversation.path) return;
      for await (const batch of reader.read({ home, id, path }, cursor))
        yield { changes: batch.changes, fields: { cursor: batch.cursor } };
      const title = await reader.readTitle?.({ home, id, path });
      yield { changes: title ? [{ kind: 'title', title }] : [], fields: { path, stamp, problem: null }, modifiedAt };
    } catch (error) {
      yield { changes: [], fields: { problem: errorMessage(error) }, modifiedAt };
    }
  }

  private async writeSlice(): Promise<void> {
    this.write();
    if (this.uncommittedLength < COMMIT_LENGTH) return nextTurn();
    await this.store.commitInSteps();
    this.commit();
  }

  private write(): void {
    if (this.unwritten.size === 0) return;
    const pending = [...this.unwritten].sort(([a], [b]) => a - b);
    this.unwritten = new Map();
    this.uncommittedLength += this.unwrittenLength;
    this.unwrittenLength = 0;
    this.store.stage(() => {
      this.store.follow(this.follower);
      for (const [number, steps] of pending) this.apply(number, steps);
    });
  }

  private commit(): void {
    this.write();
    this.uncommittedLength = 0;
    this.store.commit();
    for (const waiter of this.awaitingCommit.splice(0)) waiter.resolve();
  }

  private apply(number: number, steps: Step[]): void {
    const before = this.conversations.get(number);
    if (!before || before.erased) return;
    const revision = new Revision(this.messages, before, this.attribute);
    for (const { changes } of steps) for (const change of changes) revision.apply(change);
    const after = steps.reduce<Conversation>((record, { fields }) => ({ ...record, ...fields }), revision.finish());
    after.lastAt ||= steps.at(-1)?.modifiedAt ?? 0;
    this.conversations.update(number, after);
    this.written.emit(after);
  }

  /** Every reading is ahead of what was stored, so all start again from their stored cursors when next asked. */
  private abandon(error: unknown): void {
    const jobs = [...this.urgent.values(), ...this.background.values()];
    for (const { steps } of jobs) void steps?.return(undefined);
    for (const waiter of [...this.awaitingCommit.splice(0), ...jobs.flatMap(({ waiters }) => waiters)])
      waiter.reject(error);
    this.unwrittenLength = this.uncommittedLength = 0;
    this.unwritten.clear();
    this.urgent.clear();
    this.background.clear();
  }
}
