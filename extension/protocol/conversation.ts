import * as z from 'zod/mini';
import { Sender } from './mail';
import { Session } from './session';

export const Role = z.enum(['user', 'assistant', 'tool']);

export const ShownMessage = z.object({
  index: z.int(),
  role: Role,
  time: z.optional(z.string()),
  /** For a tool call, one line. */
  text: z.string(),
  /** For a message from another session. */
  from: z.optional(Sender),
  input: z.optional(z.string()),
  /** Null while the tool runs. */
  result: z.optional(z.nullable(z.string())),
});
export type ShownMessage = z.infer<typeof ShownMessage>;

export const Reading = z.object({
  session: Session,
  total: z.int(),
  messages: z.array(ShownMessage),
  /** What is missing from our copy, and why. */
  problem: z.optional(z.string()),
});
export type Reading = z.infer<typeof Reading>;
