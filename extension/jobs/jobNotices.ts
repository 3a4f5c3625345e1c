import { driverOf } from '../agents';
import type { Mailbox } from '../mailbox/mailbox';
import { logFailure } from '../platform/log';
import { duration } from '../platform/plainText';
import { jobOutcome } from '../protocol/wording';
import type { Runners } from '../sessions/runners';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { Store } from '../store/store';
import type { Jobs } from './jobs';
import { unlessDiskIsFull, type JobRecord, type JobStore } from './jobStore';
import type { JobWatcher } from './jobWatcher';
import { lastLines } from './outputText';

const REMINDERS_MS = [4, 8, 30].map((minutes) => minutes * 60_000);
/** For a waiter that is between two requests, or two servers, to come back. */
const GRACE_MS = 3000;
const TOLD_LINES = 30;
const TOLD_BYTES = 3000;

interface Parts {
  store: Store;
  jobStore: JobStore;
  jobs: Jobs;
  watcher: JobWatcher;
  sessions: Sessions;
  runners: Pick<Runners, 'send' | 'snapshotOf'>;
  mailbox: Pick<Mailbox, 'postNotice' | 'withdraw'>;
  now(): number;
}

const mailIdOf = ({ id }: JobRecord): string => `job-${id}`;

/** Tells an agent of its jobs. An end wakes it; a reminder only rides with a turn. */
export class JobNotices {
  private readonly since: number;
  /** Jobs whose caller has been heard from since it started them. */
  private readonly attended = new Set<string>();

  constructor(private readonly parts: Parts) {
    const { jobStore, jobs, watcher } = parts;
    const soon = (id: string): void =>
      void Promise.resolve()
        .then(() => this.consider(jobStore.get(id)))
        .catch(logFailure);
    this.since = parts.now();
    jobStore.changed.subscribe(({ before, after }) => after?.end && !before?.end && soon(after.id));
    jobs.unwaited.subscribe((id) => (this.attended.add(id), soon(id)));
    watcher.ticked.subscribe(() => jobStore.all().forEach((job) => (job.end ? this.consider(job) : this.remind(job))));
  }

  /** The session has been given the job's end by a command. */
  collect(job: JobRecord, session: SessionRecord): void {
    // Codex ends its turn over a command that is still waiting, and never looks at what that prints.
    const isUnheard = session.turn === 'waiting' && !driverOf(session.agent)?.hearsLateCommands;
    if (job.end && !isUnheard) this.settle(job, () => this.parts.mailbox.withdraw(mailIdOf(job)));
  }

  private consider(job: JobRecord | undefined): void {
    const { jobs, sessions, mailbox } = this.parts;
    if (!job?.end || job.isSettled || jobs.isWaitedFor(job)) return;
    const session = sessions.get(job.sessionId);
    if (!session?.agent || job.byPerson || job.stoppedBy === 'caller') return this.settle(job);
    const report = jobs.report(job, TOLD_LINES);
    if (job.stoppedBy === 'user') return this.settle(job, undefined, `The user has stopped your job "${job.label}".`);
    if (!this.attended.has(job.id) && this.parts.now() < Math.max(this.since, job.startedAt) + GRACE_MS) return;
    const tail = lastLines(report.tail, TOLD_LINES, TOLD_BYTES).trimEnd();
    const text = `The job ${jobOutcome(report)}. ${tail ? `Its output ends:\n${tail}` : 'It printed nothing.'}`;
    this.settle(job, () => mailbox.postNotice(mailIdOf(job), session, `Job ${job.label}`, text));
  }

  private settle(job: JobRecord, work?: () => void, note: string | null = null): void {
    const { store, jobStore } = this.parts;
    const write = (): void => {
      work?.();
      if (jobStore.get(job.id)?.end) jobStore.update(job.id, { isSettled: true });
    };
    if (!unlessDiskIsFull(() => store.transaction(write))) return;
    this.attended.delete(job.id);
    if (note !== null || job.reminded > 0) this.note(job, note);
  }

  private remind(job: JobRecord): void {
    const { jobs, jobStore } = this.parts;
    const elapsedMs = this.parts.now() - job.startedAt;
    const due = REMINDERS_MS.filter((afterMs) => afterMs <= elapsedMs).length;
    if (due <= job.reminded || job.byPerson || jobs.isWaitedFor(job)) return;
    const text = `Your job "${job.label}" has been running for over ${duration(REMINDERS_MS[due - 1] ?? 0)}. Kill it if it is no longer needed.`;
    if (this.note(job, text)) jobStore.update(job.id, { reminded: due });
  }

  /** False if no agent is there to take it. */
  private note({ id, sessionId }: JobRecord, text: string | null): boolean {
    const { sessions, runners } = this.parts;
    const host = sessions.get(sessionId)?.host;
    if (host?.kind !== 'runner' || !runners.snapshotOf(host)) return false;
    runners.send(host, { type: 'note', id, text });
    return true;
  }
}
