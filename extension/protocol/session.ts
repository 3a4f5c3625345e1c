import * as z from 'zod/mini';
import { Job } from './job';

export const State = z.enum(['working', 'asking', 'waiting', 'unknown']);
export type State = z.infer<typeof State>;

export const Reason = z.enum([
  // asking
  'permission',
  'question',
  'sign-in',
  'startup-dialog',
  // waiting
  'interrupted',
  'api-error',
  'usage-limit',
  // unknown
  'starting',
  'no-signal',
  'outside',
  // not yet live
  'preparing',
  'setup-failed',
  // no longer live
  'exited',
  'stopped',
  'stop-failed',
  'lost',
]);
export type Reason = z.infer<typeof Reason>;

const text = z.nullable(z.string());

/** What an agent is doing, why, and any words of its own about it. */
export const Activity = z.object({ turn: State, reason: z.nullable(Reason), detail: text });
export type Activity = z.infer<typeof Activity>;

export const View = z.enum(['terminal', 'chat'], 'must be terminal or chat');
export type View = z.infer<typeof View>;

export const Session = z.object({
  id: z.string(),
  name: z.string(),
  agent: text,
  view: View,
  kind: z.enum(['interactive', 'scheduler', 'dreaming']),
  project: z.string(),
  cwd: z.string(),
  parentId: text,
  conversationId: text,
  archived: z.boolean(),
  deleted: z.boolean(),
});
export type Session = z.infer<typeof Session>;

export const SessionStatus = z.object({
  ...Session.shape,
  ...Activity.shape,
  live: z.boolean(),
  /** Whether we can start its agent on its conversation. */
  resumable: z.boolean(),
  pid: z.nullable(z.number()),
  state: State,
  /** Those that are running. */
  jobs: z.array(Job),
  queued: z.number(),
  /** Messages to it are held back until a person lets them go. */
  paused: z.boolean(),
  /** It has finished or asked since a person last looked at it. */
  unread: z.boolean(),
  messages: z.number(),
  tokens: z.number(),
  lastActivity: z.iso.datetime(),
});
export type SessionStatus = z.infer<typeof SessionStatus>;
