import * as z from 'zod/mini';

export const MAX_TASKS = 12;

const text = z.nullable(z.string());

export const FlowState = z.enum([
  'planning',
  'awaiting_confirmation',
  'executing',
  'reviewing',
  'blocked',
  'completed',
  'stopped',
]);
export type FlowState = z.infer<typeof FlowState>;

export const WorktreeMode = z.enum(['none', 'shared', 'each'], 'must be none, shared or each');
export type WorktreeMode = z.infer<typeof WorktreeMode>;

export const ProposedTask = z.object({ name: z.string(), prompt: z.string() });
export type ProposedTask = z.infer<typeof ProposedTask>;

export const TaskStatus = z.object({
  id: z.string(),
  name: z.string(),
  state: FlowState,
  reason: text,
  round: z.int(),
  executorId: text,
  /** Its executor's report is stored, and the planner has not taken it yet. */
  pendingReport: z.boolean(),
  cwd: text,
  branch: text,
});
export type TaskStatus = z.infer<typeof TaskStatus>;

export const WorkflowStatus = z.object({
  id: z.string(),
  name: z.string(),
  state: FlowState,
  reason: text,
  /** The highest of its tasks'. */
  round: z.int(),
  plannerId: z.string(),
  tasks: z.array(TaskStatus),
});
export type WorkflowStatus = z.infer<typeof WorkflowStatus>;
