import { createHash } from 'node:crypto';
import { killTree } from '../platform/killTree';
import { Signal } from '../platform/signal';
import * as errors from '../protocol/errors';
import type { JobReport } from '../protocol/job';
import { jobMark, sessionJobsMark } from '../protocol/jobFiles';
import type { Catalogue } from '../sessions/catalogue';
import type { SessionRecord } from '../sessions/sessions';
import type { JobDisk } from './jobDisk';
import { describeJob, unlessDiskIsFull, type JobRecord, type JobStore } from './jobStore';
import type { JobWatcher } from './jobWatcher';
import { lastLines, outputText } from './outputText';

const MAX_RUNNING = 16;
/** Longer than a supervisor takes to send TERM, wait and send KILL. */
const KILL_PATIENCE_MS = 7000;

export type JobWish = Pick<JobRecord, 'label' | 'command' | 'background' | 'byPerson' | 'isFenced'>;

interface Parts {
  jobStore: JobStore;
  disk: JobDisk;
  watcher: JobWatcher;
  catalogue: Catalogue;
  now(): number;
}

/** The same for every retry of one request. */
export const jobIdOf = (sessionId: string, requestId: string): string =>
  createHash('sha256').update(`${sessionId} ${requestId}`).digest('hex').slice(0, 16);

/** What can be done with jobs. The server never runs one: it records what the caller is about to start. */
export class Jobs {
  /** A job's last waiter has gone. */
  readonly unwaited = new Signal<string>();
  private readonly waiters = new Map<string, number>();
  /** By session, since every status asks. */
  private unsettled: Map<string, JobRecord[]> | undefined;

  constructor(private readonly parts: Parts) {
    const { jobStore, catalogue } = parts;
    jobStore.changed.subscribe(({ before, after }) => {
      this.unsettled = undefined;
      catalogue.changed.emit((after ?? before)?.sessionId ?? '');
    });
    catalogue.amend((status) => {
      const own = (this.unsettled ??= this.group()).get(status.id);
      if (!own) return;
      status.jobs = own.filter(({ end }) => !end).map((job) => describeJob(job, parts.now()));
      // Until its result is on the way, so that there is no false pause between a job's end and the turn that it starts.
      if (status.state !== 'asking' && own.some(({ background }) => !background)) status.state = 'working';
    });
  }

  get(id: string): JobRecord | undefined {
    const stored = this.parts.jobStore.get(id);
    return stored && this.parts.watcher.latest(stored);
  }

  list(session: SessionRecord): JobRecord[] {
    return this.parts.jobStore.of(session.id).map((job) => this.get(job.id) ?? job);
  }

  labelled(session: SessionRecord, label: string): JobRecord {
    const all = this.list(session);
    const job = all.find((each) => each.label === label);
    if (!job)
      throw errors.unknownJob(
        label,
        all.slice(-10).map((each) => each.label),
      );
    return job;
  }

  begin(id: string, session: SessionRecord, wish: JobWish): JobRecord {
    const { jobStore } = this.parts;
    const running = jobStore.running(session.id).filter((job) => !this.get(job.id)?.end);
    if (session.stopping) throw errors.parentStopping();
    if (running.some(({ label }) => label === wish.label)) throw errors.jobRunning(wish.label);
    if (running.length >= MAX_RUNNING) throw errors.tooManyJobs(MAX_RUNNING);
    const fresh = { startedAt: this.parts.now(), reminded: 0, stoppedBy: null, end: null, isSettled: false };
    return jobStore.put({ ...wish, ...fresh, id, sessionId: session.id });
  }

  isWaitedFor({ id }: JobRecord): boolean {
    return this.waiters.has(id);
  }

  /** Waits for the job's end, or only for its start, and then passes on how it stands. */
  async wait<T>(
    job: JobRecord,
    until: 'started' | 'ended',
    timeoutMs: number,
    abort: AbortSignal,
    then: (job: JobRecord) => T,
  ): Promise<T> {
    const { watcher, disk } = this.parts;
    const now = (): JobRecord => this.get(job.id) ?? job;
    this.waiters.set(job.id, (this.waiters.get(job.id) ?? 0) + 1);
    try {
      watcher.look(job.id);
      // One that could not be run has a pid too, and an end that the watcher is about to see.
      const isRunning = (status = disk.status(job)): boolean => status?.pid !== undefined && !status.end;
      const isThere = (): boolean => now().end !== null || (until === 'started' && isRunning());
      await watcher.looked.until(isThere, timeoutMs, abort);
      return then(now());
    } finally {
      const left = (this.waiters.get(job.id) ?? 1) - 1;
      if (left > 0) this.waiters.set(job.id, left);
      else if (this.waiters.delete(job.id)) this.unwaited.emit(job.id);
    }
  }

  report(job: JobRecord, lines: number): JobReport {
    const { jobStore, disk } = this.parts;
    const tail = (job.end ? jobStore.tailOf(job) : undefined) ?? outputText(disk.tail(job));
    const log = disk.filesOf(job)?.log ?? null;
    return { ...describeJob(job, this.parts.now()), tail: lastLines(tail, lines), log, problem: job.end?.problem };
  }

  /** TERM, then KILL, also for whatever a job that has ended has left running. */
  async kill(job: JobRecord, by: 'caller' | 'user'): Promise<JobRecord> {
    const { jobStore, disk, watcher } = this.parts;
    const now = (): JobRecord => this.get(job.id) ?? job;
    if (!now().end) {
      // It may be the very job that has filled the disk.
      unlessDiskIsFull(() => jobStore.update(job.id, { stoppedBy: by }));
      disk.askToStop(job);
      await watcher.looked.until(() => now().end !== null, KILL_PATIENCE_MS);
    }
    const survivors = await killTree({ root: undefined, mark: jobMark(job.id) });
    if (survivors.length > 0 || !now().end) throw errors.jobSurvived(job.label, survivors);
    return now();
  }

  async killAllOf(sessions: SessionRecord[]): Promise<void> {
    const { jobStore } = this.parts;
    await Promise.all(
      sessions.map(async ({ id }) => {
        await Promise.all(jobStore.running(id).map((job) => this.kill(job, 'caller')));
        if (jobStore.of(id).length > 0) await killTree({ root: undefined, mark: sessionJobsMark(id) });
      }),
    );
  }

  private group(): Map<string, JobRecord[]> {
    const bySession = new Map<string, JobRecord[]>();
    for (const job of this.parts.jobStore.all().filter(({ isSettled }) => !isSettled))
      bySession.set(job.sessionId, [...(bySession.get(job.sessionId) ?? []), job]);
    return bySession;
  }
}
