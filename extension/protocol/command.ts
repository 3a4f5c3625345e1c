import * as z from 'zod/mini';

export const Variables = z.record(z.string(), z.string());

/** The process that asks. Its environment says which session it is in. */
export const Origin = z.object({ cwd: z.string(), env: Variables, pid: z.optional(z.int()) });
export type Origin = z.infer<typeof Origin>;

export const RequestId = z.string().check(z.regex(/^[\w-]{1,64}$/));

export const CommandRequest = z.object({
  ...Origin.shape,
  /** The same id again is the same request: a retry, never a second action. */
  id: RequestId,
  command: z.string(),
  args: z.array(z.string()),
  /** When the command began, in epoch milliseconds. Waits count from here, also across a change of server. */
  startedAt: z.optional(z.number()),
  colour: z.optional(z.boolean()),
  /** Whether a person at the caller's terminal can answer a question. */
  interactive: z.optional(z.boolean()),
  stdin: z.optional(z.string()),
  answer: z.optional(z.boolean()),
  /** With this, `command` names an MCP tool. */
  toolInput: z.optional(z.record(z.string(), z.unknown())),
  /** For a job: the caller's pid namespace, whether it has been started, and whether a person ran it from a chat. */
  pidNamespace: z.optional(z.string()),
  jobStarted: z.optional(z.boolean()),
  byPerson: z.optional(z.boolean()),
});
export type CommandRequest = z.infer<typeof CommandRequest>;
