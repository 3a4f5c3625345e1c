import { errorCode } from '../platform/failures';
import type { Job } from '../protocol/job';
import { Records } from '../store/records';
import type { Store } from '../store/store';

export interface JobRecord extends Pick<Job, 'id' | 'label' | 'command' | 'background'> {
  sessionId: string;
  startedAt: number;
  /** A person ran it from a chat, so the agent hears nothing of it from us. */
  byPerson: boolean;
  /** Its sandbox ends it with the command that started it. */
  isFenced: boolean;
  /** How many reminders are behind it. */
  reminded: number;
  /** Who has asked for it to be killed. */
  stoppedBy: 'caller' | 'user' | null;
  end: {
    state: Exclude<Job['state'], 'running'>;
    at: number;
    exitCode: number | null;
    logBytes: number;
    problem?: string;
  } | null;
  /** Somebody has its result, or is being sent it. */
  isSettled: boolean;
}

export const describeJob = ({ id, label, command, background, startedAt, end }: JobRecord, now: number): Job => ({
  id,
  label,
  command,
  state: end?.state ?? 'running',
  exitCode: end?.exitCode ?? null,
  startedAt: new Date(startedAt).toISOString(),
  elapsedMs: Math.max(0, (end?.at ?? now) - startedAt),
  background,
});

/** False if the store could not be written. A job's result must reach its caller all the same. */
export function unlessDiskIsFull(write: () => unknown): boolean {
  try {
    write();
    return true;
  } catch (error) {
    if (errorCode(error) === 'data-folder') return false;
    throw error;
  }
}

/** Jobs are in memory for as long as they have files. The last result of each label stays in the store. */
export class JobStore extends Records<string, JobRecord> {
  constructor(store: Store) {
    super(store, { name: 'jobs', key: 'id', keyOf: ({ id }) => id });
  }

  running(sessionId?: string): JobRecord[] {
    return this.all().filter((job) => !job.end && (sessionId ?? job.sessionId) === job.sessionId);
  }

  /** The latest job of each label, oldest first. */
  of(sessionId: string): JobRecord[] {
    const rows = this.store.all<{ record: string }>('SELECT record FROM job_results WHERE session = ?', sessionId);
    // The store's schema version vouches for their shape.
    const stored = rows.map(({ record }) => JSON.parse(record) as JobRecord);
    const all = [...stored, ...this.all().filter((job) => job.sessionId === sessionId)];
    const byLabel = new Map(all.sort((a, b) => a.startedAt - b.startedAt).map((job) => [job.label, job]));
    return [...byLabel.values()];
  }

  tailOf({ id }: Pick<JobRecord, 'id'>): string | undefined {
    return this.store.value<string>('SELECT tail FROM job_results WHERE id = ?', id);
  }

  finish(job: JobRecord, tail: string): void {
    const { id, sessionId, label } = job;
    this.store.transaction(() => {
      this.put(job);
      this.store.run(
        'INSERT OR REPLACE INTO job_results VALUES (?, ?, ?, ?, ?)',
        sessionId,
        label,
        id,
        JSON.stringify(job),
        tail,
      );
    });
  }
}
