import * as z from 'zod/mini';
import { Variables } from './command';
import { Activity } from './session';

/** Runners outlive updates. Add optional fields freely; raise this for a change that an older peer would misread. */
export const RUNNER_PROTOCOL = 1;

const text = z.nullable(z.string());
const cells = z.int().check(z.minimum(2), z.maximum(2000));

export const Size = z.object({ cols: cells, rows: cells });
export type Size = z.infer<typeof Size>;

/** What an agent is told about the terminal before any has attached. */
export const Appearance = z.object({ size: z.optional(Size), light: z.optional(z.boolean()) });
export type Appearance = z.infer<typeof Appearance>;

/** Reaches the runner on its standard input, so the environment is never stored. */
export const Launch = z.object({
  home: z.string(),
  sessionId: z.string(),
  launchId: z.string(),
  agent: z.string(),
  /** The program, with the script that it runs where there is one. */
  command: z.tuple([z.string()], z.string()),
  args: z.array(z.string()),
  cwd: z.string(),
  env: Variables,
  model: text,
  effort: text,
  permissionMode: text,
  task: text,
  /** The conversation to resume. */
  resume: text,
  /** Go on from a copy of it. */
  fork: z.boolean(),
  appearance: Appearance,
});
export type Launch = z.infer<typeof Launch>;

export const Binding = z.object({ id: z.string(), path: text });
export type Binding = z.infer<typeof Binding>;

/** All that a server needs to know, so that any server can take over from any other. */
export const Snapshot = z.object({
  ...Activity.shape,
  protocol: z.int(),
  pid: z.nullable(z.int()),
  changedAt: z.number(),
  /** Every conversation of this launch; the last is the current one. */
  conversations: z.array(Binding),
  permissionMode: text,
  taskTaken: z.boolean(),
  ended: z.boolean(),
});
export type Snapshot = z.infer<typeof Snapshot>;

export const ToRunner = z.discriminatedUnion('type', [
  // From a server
  z.object({ type: z.literal('watch') }),
  z.object({ type: z.literal('stop') }),
  z.object({ type: z.literal('environment') }),
  /** The end is stored, so the runner may go. */
  z.object({ type: z.literal('release') }),
  // From a terminal
  z.object({ type: z.literal('attach'), size: Size }),
  z.object({ type: z.literal('resize'), size: Size }),
  z.object({ type: z.literal('input'), data: z.string() }),
]);
export type ToRunner = z.infer<typeof ToRunner>;

export const FromRunner = z.discriminatedUnion('type', [
  z.object({ type: z.literal('snapshot'), snapshot: Snapshot }),
  z.object({ type: z.literal('environment'), env: Variables }),
  z.object({ type: z.literal('output'), data: z.string() }),
  z.object({ type: z.literal('exit'), code: z.int(), stopped: z.boolean() }),
  z.object({ type: z.literal('error'), message: z.string() }),
]);
export type FromRunner = z.infer<typeof FromRunner>;
