import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { driverOf } from '../agents';
import type { MailStore } from '../mailbox/mail';
import type { Mailbox } from '../mailbox/mailbox';
import { logFailure } from '../platform/log';
import { oneLine } from '../platform/plainText';
import { isOver } from '../protocol/wording';
import type { ProposedTask } from '../protocol/workflow';
import type { Approvals } from '../sessions/approvals';
import type { Catalogue } from '../sessions/catalogue';
import type { Launcher } from '../sessions/launcher';
import type { Runners } from '../sessions/runners';
import type { Sessions } from '../sessions/sessions';
import type { Stopper } from '../sessions/stopper';
import type { Windows } from '../sessions/windows';
import type { Store } from '../store/store';
import type { Worktrees } from '../worktrees/worktrees';
import type { WorktreeStore } from '../worktrees/worktreeStore';
import { executorPrompt, wordsOf } from './instructions';
import { isActive, rolesOf, stateOf, type Effect, type Letter, type Task } from './workflow';
import type { WorkflowRecord } from './workflowStore';

const SENDER = 'Workflow';
const REASON_LENGTH = 200;
const PLACES = { none: 'in one directory', shared: 'in one shared worktree', each: 'each in its own worktree' };

interface Parts {
  store: Store;
  sessions: Sessions;
  catalogue: Catalogue;
  launcher: Launcher;
  runners: Runners;
  stopper: Stopper;
  windows: Windows;
  approvals: Approvals;
  mail: MailStore;
  mailbox: Mailbox;
  worktrees: Worktrees;
  worktreeStore: WorktreeStore;
}

/** Does what a step calls for, inside its transaction. What cannot be stored waits for the commit. */
export class Effects {
  constructor(private readonly parts: Parts) {}

  apply(before: WorkflowRecord, after: WorkflowRecord, effects: Effect[]): void {
    const { store } = this.parts;
    const later = (announce: () => void): void => store.follow({ announce });
    for (const effect of effects) {
      if (effect.kind === 'letter') this.post(after, effect);
      else if (effect.kind === 'hire') this.hire(after, effect.task, effect.text);
      else if (effect.kind === 'review') this.review(after, effect.tasks);
      else if (effect.kind === 'interrupt') later(() => this.interrupt(effect.sessionId));
      else {
        const { name, round, reason } = effect.task;
        later(() =>
          this.tellUser(
            after,
            'trouble',
            `“${name}” is blocked${round > 0 ? ` in round ${round}` : ''}: ${oneLine(reason ?? '', REASON_LENGTH)}`,
          ),
        );
      }
    }
    this.withdrawFromStopped(before, after);
    if (isActive(before) && stateOf(after) === 'completed')
      later(() =>
        this.tellUser(after, 'completed', `The workflow “${after.name}” is complete. Nothing has been merged.`),
      );
  }

  private post(workflow: WorkflowRecord, letter: Letter): void {
    const { sessions, catalogue, mailbox, worktreeStore } = this.parts;
    const { id, to, about, tasks } = letter;
    const executor = sessions.get(tasks[0]?.executorId);
    const branch = executor && worktreeStore.holding(executor.cwd)?.branch;
    const place = executor ? `,${branch ? ` on branch ${branch},` : ''} in ${executor.cwd}` : '';
    const author =
      about === 'report' ? executor : about === 'assignment' ? sessions.get(workflow.plannerId) : undefined;
    const from = author
      ? { id: author.id, name: catalogue.nameOf(author), agent: author.agent }
      : { id: to, name: SENDER, agent: null };
    const { preface, text } = wordsOf(workflow, letter, place);
    mailbox.postOwn({ id, to, from, text, steer: false }, preface);
    if (author) sessions.update(to, { personAt: Date.now() });
  }

  private hire({ plannerId, executor, mode, source, setup }: WorkflowRecord, task: Task, text: string): void {
    const { launcher, worktrees } = this.parts;
    const id = task.executorId ?? '';
    const cwd =
      mode === 'each' && source
        ? resolve(worktrees.record(source, task.name, id, setup).path, source.subfolder)
        : executor.cwd;
    launcher.record({
      ...executor,
      id,
      parentId: plannerId,
      name: task.name,
      cwd,
      task: executorPrompt(task, mode, text),
    });
  }

  private review({ id, plannerId, executor, mode }: WorkflowRecord, tasks: ProposedTask[]): void {
    const choices = [executor.model, executor.effort].filter(Boolean).join(', ');
    const about = `${driverOf(executor.agent)?.title}${choices && ` (${choices})`} does them at the same time, ${PLACES[mode]}.`;
    this.parts.approvals.open(randomUUID(), plannerId, { kind: 'tasks', workflowId: id, about, tasks, feedback: '' });
  }

  /** One that has not begun its task is stopped, since there is no turn to end yet. */
  private interrupt(sessionId: string): void {
    const { sessions, runners, stopper } = this.parts;
    const session = sessions.get(sessionId);
    if (session && session.task !== null) stopper.stop([session]).catch(logFailure);
    else if (session?.host?.kind === 'runner') runners.send(session.host, { type: 'interrupt' });
  }

  /** What was on its way for a stopped task would start another turn. */
  private withdrawFromStopped(before: WorkflowRecord, after: WorkflowRecord): void {
    const { approvals, mail, mailbox } = this.parts;
    const stopped = before.tasks.filter((task, at) => !isOver(task) && after.tasks[at]?.state === 'stopped');
    if (stopped.length === 0) return;
    const silenced = isActive(after) ? stopped.flatMap(({ executorId }) => executorId ?? []) : rolesOf(after);
    for (const { id, author, from } of silenced.flatMap((role) => mail.to(role)))
      if (author === null && from?.name === SENDER) mailbox.withdraw(id);
    for (const { letterId } of stopped) if (letterId) mailbox.withdraw(letterId);
    for (const { id, subject } of approvals.pendingOf(after.plannerId))
      if (subject.kind === 'tasks') approvals.remove(id);
  }

  private tellUser({ plannerId }: WorkflowRecord, kind: 'completed' | 'trouble', text: string): void {
    const { sessions, catalogue, windows } = this.parts;
    const planner = sessions.get(plannerId);
    if (planner) windows.notify(planner, { kind, session: catalogue.status(planner), text });
  }
}
