import { isWithin } from '../platform/paths';
import { Signal } from '../platform/signal';
import type { Approval } from '../protocol/approval';
import type { Job } from '../protocol/job';
import type { Schedule } from '../protocol/schedule';
import type { SessionStatus } from '../protocol/session';
import type { WindowEvent } from '../protocol/window';
import type { TaskStatus, WorkflowStatus } from '../protocol/workflow';
import type { Worktree } from '../protocol/worktree';

export interface SessionChange {
  before: SessionStatus | undefined;
  after: SessionStatus | undefined;
}

export interface SessionJob {
  session: SessionStatus;
  job: Job;
}

/** The sessions as the server last described them. */
export class SessionModel {
  readonly changed = new Signal<SessionChange[]>();
  /** The worktrees, workflows, schedules or cards have changed. */
  readonly workChanged = new Signal<'worktrees' | 'workflows' | 'schedules' | 'approvals'>();
  worktrees: Worktree[] = [];
  workflows: WorkflowStatus[] = [];
  schedules: Schedule[] = [];
  approvals: Approval[] = [];
  agents: { name: string; title: string; isHostedWhenTyped: boolean }[] = [];
  isLoaded = false;
  private readonly sessions = new Map<string, SessionStatus>();

  get(id: string | null | undefined): SessionStatus | undefined {
    return id ? this.sessions.get(id) : undefined;
  }

  all(): SessionStatus[] {
    return [...this.sessions.values()];
  }

  jobs(): SessionJob[] {
    return this.all()
      .filter(({ jobs }) => jobs.length > 0)
      .flatMap((session) => session.jobs.map((job) => ({ session, job })));
  }

  job(id: string | undefined): SessionJob | undefined {
    return this.jobs().find(({ job }) => job.id === id);
  }

  /** By its own node in the tree, or by that of a session or a task that works in it. */
  worktreeOf(node: string | undefined): Worktree | undefined {
    const cwd = this.get(node)?.cwd ?? this.task(node)?.cwd;
    return this.worktrees.find(({ id }) => id === node) ?? (cwd ? this.worktreeHolding(cwd) : undefined);
  }

  worktreeHolding(path: string): Worktree | undefined {
    return this.worktrees.find((each) => isWithin(path, each.path));
  }

  /** By its own id, or its executor's. */
  task(id: string | undefined): TaskStatus | undefined {
    return this.workflows.flatMap(({ tasks }) => tasks).find((task) => task.id === id || task.executorId === id);
  }

  schedule(id: string | undefined): Schedule | undefined {
    return this.schedules.find((each) => each.id === id);
  }

  workflowPlannedBy(sessionId: string | undefined): WorkflowStatus | undefined {
    return this.workflows.find(({ plannerId }) => plannerId === sessionId);
  }

  /** Those who ask, then those whose news is unread; the longest waiting first. */
  needingPerson(): SessionStatus[] {
    const rank = ({ state }: SessionStatus): number => Number(state !== 'asking');
    return this.all()
      .filter(
        ({ state, unread, paused, archived, deleted }) =>
          (state === 'asking' || unread || paused) && !archived && !deleted,
      )
      .sort((a, b) => rank(a) - rank(b) || a.lastActivity.localeCompare(b.lastActivity));
  }

  agentTitle(name: string | null): string {
    return name === null ? 'Shell' : (this.agents.find((agent) => agent.name === name)?.title ?? name);
  }

  take(event: WindowEvent): void {
    if (event.type === 'sessions') this.apply(event.changed, event.removed);
    if (event.type === 'worktrees') this.worktrees = event.worktrees;
    if (event.type === 'workflows') this.workflows = event.workflows;
    // Each rebuilding of the tree can cost the user a click.
    if (event.type === 'schedules' && event.schedules.length + this.schedules.length === 0) return;
    if (event.type === 'schedules') this.schedules = event.schedules;
    if (event.type === 'approvals') this.approvals = event.approvals;
    if (
      event.type === 'worktrees' ||
      event.type === 'workflows' ||
      event.type === 'schedules' ||
      event.type === 'approvals'
    )
      this.workChanged.emit(event.type);
    if (event.type !== 'hello') return;
    const present = new Set(event.ids);
    this.agents = event.agents;
    this.isLoaded = true;
    this.apply(
      event.sessions,
      [...this.sessions.keys()].filter((id) => !present.has(id)),
    );
  }

  private apply(changed: SessionStatus[], removed: string[]): void {
    const changes = [
      ...changed.map((after) => ({ before: this.sessions.get(after.id), after })),
      ...removed.map((id) => ({ before: this.sessions.get(id), after: undefined })),
    ];
    for (const session of changed) this.sessions.set(session.id, session);
    for (const id of removed) this.sessions.delete(id);
    this.changed.emit(changes);
  }
}
