import type { JobDisk } from '../jobs/jobDisk';
import type { Jobs } from '../jobs/jobs';
import type { Environment } from '../platform/environment';
import { NotOwnerError } from '../platform/failures';
import { asObject, asStrings } from '../platform/json';
import type { Paths } from '../platform/paths';
import { oneLine } from '../platform/plainText';
import { inBash } from '../platform/shell';
import type { Disposable } from '../platform/signal';
import { setupFailed, type UserError } from '../protocol/errors';
import { WorktreeSettings } from '../protocol/settings';
import { startJob } from '../protocol/startJob';
import { jobOutcome } from '../protocol/wording';
import { inheritable } from '../sessions/environments';
import type { Sessions } from '../sessions/sessions';
import type { StoredSettings } from '../sessions/settings';
import type { Store } from '../store/store';
import type { WorktreeRecord, WorktreeStore } from './worktreeStore';

const LABEL = 'setup';
const LOOK_MS = 3_600_000;
const TOLD_LINES = 20;

interface Parts {
  paths: Paths;
  store: Store;
  settings: StoredSettings;
  sessions: Sessions;
  worktreeStore: WorktreeStore;
  jobs: Jobs;
  disk: JobDisk;
}

/** What a project wants done in a new worktree. Its command may come from the repository, so a person approves the text. */
export class Setups implements Disposable {
  private readonly closing = new AbortController();

  constructor(private readonly parts: Parts) {}

  settingsOf(project: string): WorktreeSettings {
    const { store, settings } = this.parts;
    return WorktreeSettings.parse({ ...settings.current.worktree, ...asObject(store.fact(`worktree ${project}`)) });
  }

  configure(project: string, own: Partial<WorktreeSettings>): void {
    this.parts.store.setFact(`worktree ${project}`, own);
  }

  commandOf(project: string): string | null {
    return this.settingsOf(project).setup.trim() || null;
  }

  isApproved(project: string, command: string): boolean {
    return this.approved(project).includes(command);
  }

  approve(project: string, command: string): void {
    this.parts.store.setFact(`setups ${project}`, [...new Set([...this.approved(project), command])]);
  }

  /** As a job of the worktree's session, so that it has a log and outlives this server. Returns why it failed. */
  async run(worktree: WorktreeRecord, requester: Environment): Promise<UserError | undefined> {
    const { paths, sessions, worktreeStore, jobs, disk } = this.parts;
    const { setup, setupJob: id, sessionId, path } = worktree;
    const session = sessions.get(sessionId);
    if (
      setup === null ||
      id === null ||
      !session ||
      (session.reason === 'stopped' && !worktree.isRemade && !jobs.get(id))
    )
      return undefined;
    const wish = { label: LABEL, command: oneLine(setup, 300), background: false, byPerson: true, isFenced: false };
    let job = jobs.get(id) ?? jobs.begin(id, session, wish);
    if (!job.end && !disk.filesOf(job)) {
      const env = { ...inheritable(requester), ...worktreeStore.variablesAt(path) };
      const order = { id, label: LABEL, sessionId, command: inBash(setup, env), folders: [paths.jobs] };
      startJob(paths, order, { cwd: path, env });
    }
    const { signal } = this.closing;
    while (!job.end && !signal.aborted) job = await jobs.wait(job, 'ended', LOOK_MS, signal, (now) => now);
    if (signal.aborted) throw new NotOwnerError();
    const report = jobs.report(job, TOLD_LINES);
    if (report.state === 'exited' && report.exitCode === 0) return undefined;
    return setupFailed(jobOutcome(report).replace(`"${LABEL}" `, ''), report.tail.trimEnd(), sessionId);
  }

  dispose(): void {
    this.closing.abort();
  }

  private approved(project: string): string[] {
    return asStrings(this.parts.store.fact(`setups ${project}`));
  }
}
