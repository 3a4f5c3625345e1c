import { isOver } from '../protocol/wording';
import type { FlowState, ProposedTask } from '../protocol/workflow';

export interface Task {
  /** The workflow's own id for its only task, and for the planning of a split one until its tasks are confirmed. */
  id: string;
  name: string;
  state: FlowState;
  reason: string | null;
  /** 0 before the first dispatch. */
  round: number;
  /** The first assignment, which an executor that takes the place of a lost one needs too. */
  prompt: string | null;
  executorId: string | null;
  /** The message of this round's report. */
  reportId: string | null;
  /** The message that gave the task to whoever has it now. */
  letterId: string | null;
  /** Whoever has it has once ended a turn without handing it on. */
  isNudged: boolean;
  /** While a usage limit blocks it: what it was doing, and since when. */
  pause: { state: FlowState; at: number } | null;
}

/** All that the state machine knows. */
export interface Workflow {
  id: string;
  plannerId: string;
  isSplit: boolean;
  tasks: Task[];
}

/** Why a role will not hand on by itself. */
export interface Trouble {
  kind: 'silent' | 'died' | 'limit' | 'stopped' | 'failed';
  detail: string;
  lastWords: string;
}

export type RoleStep = {
  kind: 'dispatch' | 'report' | 'accept' | 'block';
  by: string;
  taskId: string;
  round?: number;
  text: string;
};

export type Step =
  | RoleStep
  | { kind: 'propose'; by: string; tasks: ProposedTask[] }
  | { kind: 'confirm'; tasks: ProposedTask[] }
  | { kind: 'reject'; feedback: string }
  /** With no task, all of them. */
  | { kind: 'stop'; by: string | null; taskId: string | null }
  | { kind: 'stall'; sessionId: string; trouble: Trouble }
  /** Its executor's session no longer exists. */
  | { kind: 'lose'; sessionId: string; problem: string }
  | { kind: 'resume'; taskId: string };

export interface Letter {
  kind: 'letter';
  id: string;
  to: string;
  about: 'assignment' | 'report' | 'nudge' | 'restart' | 'resume' | 'blocked' | 'confirmed' | 'rejected' | 'stopped';
  tasks: Task[];
  text: string;
}

export type Effect =
  | Letter
  /** Start the task's executor, with this as its assignment. */
  | { kind: 'hire'; task: Task; text: string }
  | { kind: 'review'; tasks: ProposedTask[] }
  | { kind: 'interrupt'; sessionId: string }
  /** Tell the user. */
  | { kind: 'alert'; task: Task };

export const newTask = (id: string, name: string): Task => ({
  ...{ id, name, state: 'planning', reason: null, round: 0, prompt: null },
  ...{ executorId: null, reportId: null, letterId: null, isNudged: false, pause: null },
});

/** A split workflow whose tasks have not been confirmed. */
export const isUnsplit = ({ id, isSplit, tasks }: Workflow): boolean => isSplit && tasks[0]?.id === id;

/** The session whose move it is. */
export function holderOf({ plannerId }: Workflow, { state, executorId }: Task): string | null {
  if (state === 'executing') return executorId;
  return state === 'planning' || state === 'reviewing' ? plannerId : null;
}

export const rolesOf = ({ plannerId, tasks }: Workflow): string[] => [
  plannerId,
  ...tasks.flatMap(({ executorId }) => executorId ?? []),
];

const LIVELIEST_FIRST: FlowState[] = [
  'executing',
  'reviewing',
  'planning',
  'awaiting_confirmation',
  'blocked',
  'completed',
];

/** That of its liveliest task. One that was stopped does not keep the others from completing it. */
export const stateOf = ({ tasks }: Workflow): FlowState =>
  LIVELIEST_FIRST.find((state) => tasks.some((task) => task.state === state)) ?? 'stopped';

export const isActive = ({ tasks }: Workflow): boolean => !tasks.every(isOver);
