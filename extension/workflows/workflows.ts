import { randomUUID } from 'node:crypto';
import { digestOf, type MailStore } from '../mailbox/mail';
import { messageIdTaken, outOfRounds, stepRefused } from '../protocol/errors';
import type { SessionStatus } from '../protocol/session';
import type { TaskStatus, WorkflowStatus } from '../protocol/workflow';
import type { Approvals } from '../sessions/approvals';
import type { Catalogue } from '../sessions/catalogue';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { StoredSettings } from '../sessions/settings';
import type { Store } from '../store/store';
import type { Starter } from '../worktrees/starter';
import type { WorktreeStore } from '../worktrees/worktreeStore';
import type { Effects } from './effects';
import { advance } from './machine';
import { checkTasks } from './proposal';
import { holderOf, isActive, isUnsplit, stateOf, type Step, type Task } from './workflow';
import type { WorkflowRecord, WorkflowStore } from './workflowStore';

interface Parts {
  store: Store;
  settings: StoredSettings;
  sessions: Sessions;
  catalogue: Catalogue;
  mail: MailStore;
  approvals: Approvals;
  starter: Starter;
  worktreeStore: WorktreeStore;
  workflowStore: WorkflowStore;
  effects: Effects;
}

/** Takes steps. A step, its messages and the sessions that it starts are one transaction, so none is lost or doubled. */
export class Workflows {
  constructor(private readonly parts: Parts) {
    const { approvals, sessions, starter, workflowStore } = parts;
    approvals.handle('tasks', {
      accept: ({ id, subject: { workflowId, tasks } }) =>
        this.take(workflowId, { kind: 'confirm', tasks: checkTasks(tasks) }, id).id,
      decline: ({ id, subject: { workflowId, feedback } }) =>
        void this.take(workflowId, { kind: 'reject', feedback: feedback.trim() }, id),
    });
    workflowStore.changed.subscribe(({ after }) => after && parts.catalogue.changed.emit(after.plannerId));
    const lose = (sessionId: string, problem: string): void => {
      const workflow = workflowStore.of(sessionId);
      if (workflow?.plannerId === sessionId) workflowStore.remove(workflow.id);
      else if (workflow) this.take(workflow.id, { kind: 'lose', sessionId, problem });
    };
    starter.abandoned.subscribe(({ sessionId, problem }) => lose(sessionId, problem));
    sessions.changed.subscribe(
      ({ before, after }) => before && !after && lose(before.id, 'its executor has been erased'),
    );
  }

  /** With an `id` it is safe to repeat. It throws if the step is refused. */
  take(workflowId: string, step: Step, id?: string): WorkflowRecord {
    const { store, settings, workflowStore, mail, effects } = this.parts;
    const { workflow: before } = workflowStore.require(workflowId);
    const digest = digestOf(JSON.stringify(step));
    if (id !== undefined && before.steps[id] === digest) return before;
    if (id !== undefined && (before.steps[id] || mail.find(id))) throw messageIdTaken(id);
    const { maxRounds } = settings.current.workflow;
    const outcome = advance(before, step, {
      id: id ?? `msg-${randomUUID()}`,
      now: Date.now(),
      maxRounds,
      newId: randomUUID,
    });
    if ('refusal' in outcome) throw stepRefused(outcome.refusal);
    const steps = id === undefined || outcome.isOutOfRounds ? before.steps : { ...before.steps, [id]: digest };
    const after = { ...before, tasks: outcome.tasks, steps };
    store.transaction(() => effects.apply(before, workflowStore.put(after), outcome.effects));
    if (outcome.isOutOfRounds) throw outOfRounds(maxRounds);
    return after;
  }

  /** A person may, and the planner and those above it. */
  stop(reference: string, caller: SessionRecord | undefined, id: string): WorkflowRecord {
    const { sessions, workflowStore } = this.parts;
    const { workflow, task } = workflowStore.require(reference);
    const agent = sessions.agentOver(caller);
    if (agent && !sessions.lineage(workflow.plannerId).includes(agent))
      throw stepRefused('Only a person, its planner or whoever started it may stop a workflow');
    return this.take(workflow.id, { kind: 'stop', by: agent?.id ?? null, taskId: task?.id ?? null }, id);
  }

  status(workflow: WorkflowRecord): WorkflowStatus {
    const { id, name, plannerId, tasks } = workflow;
    const state = stateOf(workflow);
    const reasons = tasks.filter((task) => task.state === state && task.reason !== null);
    return {
      ...{ id, name, state, plannerId },
      reason: reasons.map((task) => (task.id === id ? task.reason : `${task.name}: ${task.reason}`)).join('; ') || null,
      round: Math.max(...tasks.map(({ round }) => round)),
      tasks: isUnsplit(workflow) ? [] : tasks.map((task) => this.taskStatus(task)),
    };
  }

  /** Whether its workflow sees to the ends of the session's turns, so that the user need not. */
  supervises(sessionId: string): boolean {
    const workflow = this.parts.workflowStore.of(sessionId);
    if (!workflow || !isActive(workflow)) return false;
    return sessionId !== workflow.plannerId || !workflow.tasks.some(({ state }) => state === 'blocked');
  }

  /** Whether a task is with the session, which is then about to work or be nudged however idle it looks. */
  awaits({ id, state, reason }: SessionStatus): boolean {
    const workflow = this.parts.workflowStore.of(id);
    return (
      state !== 'asking' &&
      reason !== 'interrupted' &&
      workflow?.tasks.some((task) => holderOf(workflow, task) === id) === true
    );
  }

  private taskStatus({ id, name, state, reason, round, executorId, reportId }: Task): TaskStatus {
    const { mail, sessions, worktreeStore } = this.parts;
    const report = mail.get(reportId)?.standing.state;
    const cwd = sessions.get(executorId)?.cwd ?? null;
    const branch = cwd === null ? null : (worktreeStore.holding(cwd)?.branch ?? null);
    return {
      id,
      name,
      state,
      reason,
      round,
      executorId,
      pendingReport: report !== undefined && report !== 'taken',
      cwd,
      branch,
    };
  }
}
