import { watch, type FSWatcher } from 'node:fs';
import { logFailure } from '../platform/log';
import { pidExists } from '../platform/processes';
import { Signal, type Disposable } from '../platform/signal';
import { JOB_HEARTBEAT_MS, pidNamespace } from '../protocol/jobFiles';
import type { Sessions } from '../sessions/sessions';
import type { JobDisk } from './jobDisk';
import { unlessDiskIsFull, type JobRecord, type JobStore } from './jobStore';
import { lastLines, outputText, TAIL_LINES } from './outputText';

export const LOG_KEPT_MS = 30 * 60_000;
/** Of all the logs of jobs that have ended. Past it, the oldest go early. */
const MAX_KEPT_BYTES = 1024 * 1024 * 1024;
const RESTING_TICK_MS = 60_000;
/** Ticks without a heartbeat, which unlike the clock stand still while a laptop sleeps. */
const PATIENCE_TICKS = { unstarted: 15, fenced: 4, pidInUse: 120 };

interface Parts {
  jobStore: JobStore;
  disk: JobDisk;
  sessions: Sessions;
  now(): number;
}

/** Follows the status files of running jobs, and clears away the logs of the others. */
export class JobWatcher implements Disposable {
  /** A job has been looked at, and may have started or ended. */
  readonly looked = new Signal<void>();
  readonly ticked = new Signal<void>();
  private readonly followed = new Map<string, { watch?: FSWatcher; touchedAt?: number; quietTicks: number }>();
  /** Ends that a full disk has kept out of the store. Whoever waits for one still gets it. */
  private readonly unstored = new Map<string, JobRecord['end']>();
  private readonly namespace = pidNamespace();
  private timer: NodeJS.Timeout | undefined;
  private isDisposed = false;

  constructor(private readonly parts: Parts) {
    parts.jobStore.changed.subscribe(({ before }) => before || this.schedule());
    parts.sessions.changed.subscribe(({ before, after }) => before && !after && this.clearAway());
  }

  latest(job: JobRecord): JobRecord {
    return { ...job, end: job.end ?? this.unstored.get(job.id) ?? null };
  }

  tick(): void {
    try {
      for (const { id } of this.parts.jobStore.running()) this.look(id, true);
      this.clearAway();
      this.ticked.emit();
    } catch (error) {
      logFailure(error);
    }
    this.schedule();
  }

  look(id: string, isTick = false): void {
    const { jobStore, disk } = this.parts;
    const job = jobStore.get(id);
    if (!job || job.end || this.isDisposed) return;
    const entry = this.followed.get(id) ?? { quietTicks: 0 };
    this.followed.set(id, entry);
    entry.watch ??= this.watchStatus(job);
    const before = disk.status(job);
    const isOurs = before?.pid !== undefined && before.pidNamespace === this.namespace;
    const hasGone = isOurs && !pidExists(before.pid ?? 0);
    // It may have written its end just before it went.
    const status = hasGone ? disk.status(job) : before;
    entry.quietTicks = status?.touchedAt === entry.touchedAt ? entry.quietTicks + Number(isTick) : 0;
    entry.touchedAt = status?.touchedAt;
    const patience = PATIENCE_TICKS[isOurs ? 'pidInUse' : status?.pid ? 'fenced' : 'unstarted'];
    if (status?.end) {
      const { killed, at, exitCode, logBytes, problem } = status.end;
      this.end(job, { state: killed ? 'killed' : 'exited', at, exitCode, logBytes, problem });
    } else if (hasGone || entry.quietTicks >= patience) {
      const why = job.isFenced ? 'its sandbox ended it' : 'its supervisor was killed, or the machine restarted';
      const problem = status?.pid ? why : 'its caller did not get to start it';
      this.end(job, { state: 'lost', at: status?.touchedAt ?? job.startedAt, exitCode: null, logBytes: 0, problem });
    }
    this.looked.emit();
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
    for (const { watch } of this.followed.values()) watch?.close();
  }

  private schedule(): void {
    const { jobStore } = this.parts;
    clearTimeout(this.timer);
    if (this.isDisposed || jobStore.all().length === 0) return;
    const isBusy = jobStore.all().some(({ isSettled }) => !isSettled);
    this.timer = setTimeout(() => this.tick(), isBusy ? JOB_HEARTBEAT_MS : RESTING_TICK_MS).unref();
  }

  /** The file itself, since its folder hears of every write to a log. The ticks do without it if it cannot be watched. */
  private watchStatus(job: JobRecord): FSWatcher | undefined {
    const path = this.parts.disk.filesOf(job)?.status;
    const lookAgain = (): void =>
      void Promise.resolve()
        .then(() => this.look(job.id))
        .catch(logFailure);
    try {
      return path ? watch(path, { persistent: false }, lookAgain).on('error', () => undefined) : undefined;
    } catch {
      return undefined;
    }
  }

  private end(job: JobRecord, end: JobRecord['end']): void {
    const { jobStore, disk } = this.parts;
    this.unstored.set(job.id, end);
    const tail = lastLines(outputText(disk.tail(job)), TAIL_LINES);
    if (!unlessDiskIsFull(() => jobStore.finish({ ...job, end }, tail))) return;
    this.unstored.delete(job.id);
    this.forget(job.id);
  }

  private forget(id: string): void {
    this.followed.get(id)?.watch?.close();
    this.followed.delete(id);
  }

  private clearAway(): void {
    const { jobStore, disk, sessions } = this.parts;
    let keptBytes = 0;
    for (const job of jobStore.all().sort((a, b) => (b.end?.at ?? 0) - (a.end?.at ?? 0))) {
      keptBytes += job.end?.logBytes ?? 0;
      const isOld = job.end && (this.parts.now() - job.end.at >= LOG_KEPT_MS || keptBytes > MAX_KEPT_BYTES);
      if (sessions.get(job.sessionId) && !(isOld && job.isSettled)) continue;
      disk.remove(job);
      jobStore.remove(job.id);
      this.forget(job.id);
    }
  }
}
