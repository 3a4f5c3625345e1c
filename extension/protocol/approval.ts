import * as z from 'zod/mini';
import { ScheduleWish } from './schedule';
import { View } from './session';
import { ProposedTask, WorktreeMode } from './workflow';

/** An empty model or effort is the default one. */
const Role = z.object({ agent: z.string(), model: z.string(), effort: z.string() });
export type Role = z.infer<typeof Role>;

/** A session to start or, with `workflow`, the planner of one. */
export const SpawnWish = z.object({
  ...Role.shape,
  task: z.string(),
  name: z.string(),
  view: z.optional(View),
  cwd: z.string(),
  /** Null leaves it to a workflow's default. */
  worktrees: z.nullable(WorktreeMode),
  skipsSetup: z.boolean(),
  workflow: z.nullable(z.object({ executor: Role, isSplit: z.boolean() })),
});
export type SpawnWish = z.infer<typeof SpawnWish>;

export const Subject = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('spawn'),
    wish: SpawnWish,
    /** The project's setup command. Accepting approves this very text. */
    setup: z.nullable(z.string()),
    /** What a sandboxed caller would gain. */
    reach: z.nullable(z.string()),
  }),
  z.object({
    kind: z.literal('tasks'),
    workflowId: z.string(),
    /** Who will do them, and where. */
    about: z.string(),
    tasks: z.array(ProposedTask),
    /** With a refusal, this has the planner propose again. */
    feedback: z.string(),
  }),
  z.object({
    kind: z.literal('tell'),
    messageId: z.string(),
    to: z.string(),
    toName: z.string(),
    text: z.string(),
    steer: z.boolean(),
    isAwaited: z.boolean(),
  }),
  z.object({ kind: z.literal('schedule'), wish: ScheduleWish }),
  z.object({ kind: z.literal('open'), url: z.string() }),
]);
export type Subject = z.infer<typeof Subject>;
export type SubjectOf<Kind extends Subject['kind']> = Extract<Subject, { kind: Kind }>;

/** A card: something that waits for a person's yes. */
export const Approval = z.object({
  id: z.string(),
  /** Null for one that the user opened. */
  callerName: z.nullable(z.string()),
  subject: Subject,
  /** Why the last yes could not be carried out. */
  problem: z.nullable(z.string()),
  /** It has been accepted, and is being carried out. */
  isBusy: z.boolean(),
  /** This window is the one to show it unasked. */
  isHere: z.boolean(),
});
export type Approval = z.infer<typeof Approval>;
