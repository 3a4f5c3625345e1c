import * as z from 'zod/mini';
import { ChatAction, ChatEvent } from './chat';
import { Variables } from './command';
import { Delivery, Outcome } from './mail';
import { Activity, View } from './session';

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
  view: View,
  /** The program, with the script that it runs where there is one. */
  command: z.tuple([z.string()], z.string()),
  args: z.array(z.string()),
  /** For an agent of the user's own: the arguments with which it speaks ACP. */
  acp: z.optional(z.array(z.string())),
  /** For an agent that was typed into a terminal: the arguments that it was given there. */
  typed: z.optional(z.array(z.string())),
  cwd: z.string(),
  project: z.string(),
  env: Variables,
  model: text,
  effort: text,
  permissionMode: text,
  task: text,
  /** The conversation to resume. */
  resume: text,
  /** Go on from a copy of it. */
  fork: z.boolean(),
  /** How many messages that conversation has. */
  stored: z.int(),
  appearance: Appearance,
  /** Whether the agent gets our MCP server. */
  mcp: z.boolean(),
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
  model: text,
  effort: text,
  permissionMode: text,
  canSteer: z.boolean(),
  /** There is no safe way to give it a message. */
  isUnreachable: z.optional(z.boolean()),
  /** Its own commands run, or may run, in a sandbox. */
  isSandboxed: z.boolean(),
  /** By id, until a server has them forgotten. */
  deliveries: z.record(z.string(), Outcome),
  /** What the chat says for the user, such as the output of `!`, by id, until a server has queued it. */
  outbox: z.record(z.string(), z.string()),
  /** When a person last submitted or answered something. */
  personAt: z.number(),
  /** Null while a view shows it, or it has work in the background. */
  unusedSince: z.nullable(z.number()),
  /** A terminal that shows it has the keyboard. */
  isWatched: z.boolean(),
  ended: z.boolean(),
});
export type Snapshot = z.infer<typeof Snapshot>;

/** Which messages the agent can be handed now. One at a time, so that two never merge. */
export function takes({ turn, ended, deliveries, canSteer }: Snapshot): 'any' | 'steering' | 'none' {
  const states = Object.values(deliveries).map(({ state }) => state);
  if (ended || states.includes('handed')) return 'none';
  if (turn === 'waiting') return states.includes('taken') ? 'none' : 'any';
  return turn === 'working' && canSteer ? 'steering' : 'none';
}

export const ToRunner = z.discriminatedUnion('type', [
  // From a server
  z.object({ type: z.literal('watch') }),
  z.object({ type: z.literal('stop') }),
  z.object({ type: z.literal('environment') }),
  /** Ends the turn, if there is one. */
  z.object({ type: z.literal('interrupt') }),
  /** The end is stored, so the runner may go. */
  z.object({ type: z.literal('release') }),
  /** Safe to repeat. It is `returned` if the agent can no longer take it. */
  z.object({ type: z.literal('deliver'), delivery: Delivery }),
  z.object({ type: z.literal('forget'), id: z.string() }),
  /** Words that go with the agent's current or next turn, and start none. Null withdraws them. */
  z.object({ type: z.literal('note'), id: z.string(), text }),
  /** The store has all that was said up to this change of state, in so many messages. */
  z.object({ type: z.literal('stored'), changedAt: z.number(), count: z.int() }),
  // From a chat
  z.object({ type: z.literal('follow') }),
  z.object({ type: z.literal('act'), action: ChatAction }),
  // From a terminal
  z.object({ type: z.literal('attach'), size: Size }),
  z.object({ type: z.literal('resize'), size: Size }),
  z.object({ type: z.literal('input'), data: z.string() }),
]);
export type ToRunner = z.infer<typeof ToRunner>;

export const FromRunner = z.discriminatedUnion('type', [
  z.object({ type: z.literal('snapshot'), snapshot: Snapshot }),
  z.object({ type: z.literal('environment'), env: Variables }),
  z.object({ type: z.literal('returned'), id: z.string() }),
  z.object({ type: z.literal('chat'), event: ChatEvent }),
  /** To a terminal or chat, at each change. */
  z.object({ type: z.literal('activity'), activity: Activity }),
  z.object({ type: z.literal('output'), data: z.string() }),
  z.object({ type: z.literal('exit'), code: z.int(), stopped: z.boolean() }),
  z.object({ type: z.literal('error'), message: z.string() }),
]);
export type FromRunner = z.infer<typeof FromRunner>;
