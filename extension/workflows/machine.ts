import { isOver } from '../protocol/wording';
import type { FlowState, ProposedTask } from '../protocol/workflow';
import {
  holderOf,
  isUnsplit,
  newTask,
  type Effect,
  type Letter,
  type RoleStep,
  type Step,
  type Task,
  type Trouble,
  type Workflow,
} from './workflow';

// The rules of a workflow. Pure: time, ids and limits come in, and what is to be done goes out.

export interface Given {
  /** The step's own, which names the message that carries it. */
  id: string;
  now: number;
  maxRounds: number;
  newId(): string;
}

export type Outcome = { refusal: string } | { tasks: Task[]; effects: Effect[]; isOutOfRounds?: boolean };

const moved = (task: Task, state: FlowState, changes: Partial<Task> = {}): Task => ({
  ...task,
  ...{ state, reason: null, letterId: null, isNudged: false, pause: null },
  ...changes,
});

const letter = (id: string, to: string, about: Letter['about'], tasks: Task[], text = ''): Letter => ({
  kind: 'letter',
  id,
  to,
  about,
  tasks,
  text,
});

const changing = ({ tasks }: Workflow, changed: Task[], effects: Effect[]): Extract<Outcome, { tasks: Task[] }> => ({
  tasks: tasks.map((task) => changed.find(({ id }) => id === task.id) ?? task),
  effects,
});

const wrongState = (step: string, { name, state }: Task): Outcome => ({
  refusal: `"${name}" is ${state.replace('_', ' ')}, which allows no ${step}`,
});

function dispatch(workflow: Workflow, task: Task, text: string, given: Given): Outcome {
  if (isUnsplit(workflow)) return { refusal: 'This workflow is to be split, so propose its tasks first' };
  if (!['planning', 'reviewing', 'blocked'].includes(task.state)) return wrongState('dispatch', task);
  if (task.round >= given.maxRounds) {
    const blocked = moved(task, 'blocked', { reason: `it has had ${task.round} rounds, which is the limit` });
    const effects: Effect[] = blocked.reason === task.reason ? [] : [{ kind: 'alert', task: blocked }];
    return { ...changing(workflow, [blocked], effects), isOutOfRounds: true };
  }
  const next = moved(task, 'executing', { round: task.round + 1, prompt: task.prompt ?? text, reportId: null });
  if (task.executorId !== null)
    return changing(
      workflow,
      [{ ...next, letterId: given.id }],
      [letter(given.id, task.executorId, 'assignment', [next], text)],
    );
  const hired = { ...next, executorId: given.newId() };
  const whole = task.prompt === null || task.prompt === text ? text : `${task.prompt}\n\n${text}`;
  return changing(workflow, [hired], [{ kind: 'hire', task: hired, text: whole }]);
}

/** Whoever did not block it is told, unless that is an executor, which has nothing to do about it. */
function block(
  workflow: Workflow,
  task: Task,
  by: string | null,
  reason: string,
  id: string,
  lastWords = '',
): [Task, Effect[]] {
  const blocked = moved(task, 'blocked', { reason });
  const told = by === workflow.plannerId ? [] : [letter(id, workflow.plannerId, 'blocked', [blocked], lastWords)];
  return [blocked, [...told, { kind: 'alert', task: blocked }]];
}

function takeRoleStep(workflow: Workflow, { kind, by, taskId, round, text }: RoleStep, given: Given): Outcome {
  const task = workflow.tasks.find(({ id }) => id === taskId);
  if (!task) return { refusal: 'This workflow has several tasks, so give the id of one. "vflow status" lists them' };
  const [isPlanner, isExecutor] = [by === workflow.plannerId, by === task.executorId];
  if (kind === 'report' ? !isExecutor : !isPlanner && !(kind === 'block' && isExecutor))
    return {
      refusal: `Only its ${{ report: 'executor', block: 'planner or executor', dispatch: 'planner', accept: 'planner' }[kind]} may ${kind} this task`,
    };
  if (isOver(task)) return wrongState(kind, task);
  const due = kind === 'dispatch' ? task.round + 1 : task.round;
  // Before the first dispatch, the round that is being planned will do.
  if (round !== undefined && round !== due && !(round === 1 && due === 0))
    return { refusal: `"${task.name}" is in round ${task.round}, so ${kind} takes --round ${due}, not ${round}` };
  if (kind === 'dispatch') return dispatch(workflow, task, text, given);

  const isUnreported = task.state === 'executing' || (task.state === 'blocked' && task.reportId === null);
  if (kind === 'report') {
    if (!isUnreported) return { refusal: `Round ${task.round} of "${task.name}" has been reported already` };
    const reported = moved(task, 'reviewing', { reportId: given.id, letterId: given.id });
    return changing(workflow, [reported], [letter(given.id, workflow.plannerId, 'report', [reported], text)]);
  }
  if (kind === 'accept') {
    const mayAccept = task.state === 'reviewing' || (task.state === 'blocked' && task.round > 0);
    return mayAccept ? changing(workflow, [moved(task, 'completed')], []) : wrongState(kind, task);
  }
  if (isExecutor ? task.state !== 'executing' : holderOf(workflow, task) === null) return wrongState(kind, task);
  const [blocked, effects] = block(workflow, task, by, text, given.id);
  return changing(workflow, [blocked], effects);
}

function confirm({ plannerId }: Workflow, proposed: ProposedTask[], given: Given): Outcome {
  const tasks = proposed.map(({ name, prompt }) =>
    moved(newTask(given.newId(), name), 'executing', { round: 1, prompt, executorId: given.newId() }),
  );
  const hires = tasks.map((task): Effect => ({ kind: 'hire', task, text: task.prompt ?? '' }));
  return { tasks, effects: [...hires, letter(given.id, plannerId, 'confirmed', tasks)] };
}

function stop(workflow: Workflow, by: string | null, taskId: string | null, id: string): Outcome {
  const stopped = workflow.tasks
    .filter((task) => !isOver(task) && (taskId ?? task.id) === task.id)
    .map((task) => moved(task, 'stopped'));
  const outcome = changing(workflow, stopped, []);
  if (stopped.length === 0) return outcome;
  const goesOn = !outcome.tasks.every(isOver);
  const sessions = [...stopped.map(({ executorId }) => executorId), goesOn ? null : workflow.plannerId];
  const interrupts = sessions.flatMap((sessionId): Effect[] =>
    sessionId === null || sessionId === by ? [] : [{ kind: 'interrupt', sessionId }],
  );
  const told = goesOn && by !== workflow.plannerId ? [letter(id, workflow.plannerId, 'stopped', stopped)] : [];
  return { ...outcome, effects: [...interrupts, ...told] };
}

/** A role that has gone quiet or died gets one more chance for each task. Nothing else is worth a nudge. */
function stall(workflow: Workflow, sessionId: string, { kind, detail, lastWords }: Trouble, given: Given): Outcome {
  const held = workflow.tasks.filter((task) => holderOf(workflow, task) === sessionId);
  const nudged = held
    .filter(({ isNudged }) => !isNudged && (kind === 'silent' || kind === 'died'))
    .map((task) => ({ ...task, isNudged: true }));
  const effects: Effect[] =
    nudged.length > 0 ? [letter(given.id, sessionId, kind === 'died' ? 'restart' : 'nudge', nudged)] : [];
  const blocked = held
    .filter((task) => !nudged.some(({ id }) => id === task.id))
    .map((task) => {
      const reason = `the ${sessionId === workflow.plannerId ? 'planner' : 'executor'} ${detail}`;
      // Word of a stop would wake the planner, which would undo it.
      const [after, told] = block(
        workflow,
        task,
        kind === 'stopped' ? workflow.plannerId : sessionId,
        reason,
        given.newId(),
        lastWords,
      );
      effects.push(...told);
      return kind === 'limit' ? { ...after, pause: { state: task.state, at: given.now } } : after;
    });
  return changing(workflow, [...nudged, ...blocked], effects);
}

function lose(workflow: Workflow, sessionId: string, problem: string, id: string): Outcome {
  const task = workflow.tasks.find(({ executorId }) => executorId === sessionId);
  if (!task || task.state !== 'executing')
    return changing(workflow, task ? [{ ...task, executorId: null, pause: null }] : [], []);
  const [blocked, effects] = block(workflow, { ...task, executorId: null }, null, problem, id);
  return changing(workflow, [blocked], effects);
}

function resume(workflow: Workflow, taskId: string, id: string): Outcome {
  const task = workflow.tasks.find((each) => each.id === taskId);
  const resumed = task?.pause && moved(task, task.pause.state, { letterId: id });
  const to = resumed && holderOf(workflow, resumed);
  return resumed && to
    ? changing(workflow, [resumed], [letter(id, to, 'resume', [resumed])])
    : { refusal: 'No usage limit blocks it' };
}

/** What a step makes of a workflow. A refusal changes nothing. */
export function advance(workflow: Workflow, step: Step, given: Given): Outcome {
  const [planning] = isUnsplit(workflow) ? workflow.tasks : [];
  switch (step.kind) {
    case 'propose':
      if (step.by !== workflow.plannerId) return { refusal: 'Only its planner may propose tasks' };
      if (!planning)
        return {
          refusal: workflow.isSplit
            ? 'Its tasks have been confirmed already'
            : 'This workflow has one task, so dispatch that',
        };
      if (planning.state !== 'planning' && planning.state !== 'blocked') return wrongState('proposal', planning);
      return changing(workflow, [moved(planning, 'awaiting_confirmation')], [{ kind: 'review', tasks: step.tasks }]);
    case 'confirm':
    case 'reject': {
      if (planning?.state !== 'awaiting_confirmation') return { refusal: 'No tasks are waiting to be confirmed' };
      if (step.kind === 'confirm') return confirm(workflow, step.tasks, given);
      if (!step.feedback)
        return changing(workflow, [moved(planning, 'stopped', { reason: 'the user declined its tasks' })], []);
      const again = moved(planning, 'planning', { letterId: given.id });
      return changing(workflow, [again], [letter(given.id, workflow.plannerId, 'rejected', [again], step.feedback)]);
    }
    case 'stop':
      return stop(workflow, step.by, step.taskId, given.id);
    case 'stall':
      return stall(workflow, step.sessionId, step.trouble, given);
    case 'lose':
      return lose(workflow, step.sessionId, step.problem, given.id);
    case 'resume':
      return resume(workflow, step.taskId, given.id);
    default:
      return takeRoleStep(workflow, step, given);
  }
}
