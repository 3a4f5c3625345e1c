import * as z from 'zod/mini';
import { Approval } from './approval';
import { GraphStatus } from './graph';
import { MemorySummary, VaultStatus } from './knowledge';
import { Schedule } from './schedule';
import { SessionStatus } from './session';
import { WorkflowStatus } from './workflow';
import { Worktree } from './worktree';

/** What a window shows now. It sends this on connecting and at each change. */
export const WindowState = z.object({
  id: z.string(),
  /** Stays the same through a reload, unlike `id`. */
  workspace: z.string(),
  folders: z.array(z.string()),
  focused: z.boolean(),
  hasLightTheme: z.boolean(),
  terminals: z.array(z.object({ pid: z.int(), name: z.string() })),
  /** Sessions that have a tab. */
  tabs: z.array(z.string()),
  /** Sessions that are in view. */
  visible: z.array(z.string()),
  sshAuthSock: z.optional(z.string()),
});
export type WindowState = z.infer<typeof WindowState>;

export const OpenTarget = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('url'), url: z.string() }),
  z.object({ kind: z.literal('file'), path: z.string(), line: z.optional(z.int()), column: z.optional(z.int()) }),
]);
export type OpenTarget = z.infer<typeof OpenTarget>;

export const WindowRequest = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('open'), target: OpenTarget }),
  z.object({ kind: z.literal('reveal'), session: z.string() }),
]);
export type WindowRequest = z.infer<typeof WindowRequest>;

export const WindowAnswer = z.object({ ok: z.boolean(), problem: z.optional(z.string()) });
export type WindowAnswer = z.infer<typeof WindowAnswer>;

export const Notice = z.discriminatedUnion('kind', [
  /** It has finished, asks or has crashed. */
  z.object({ kind: z.literal('attention'), session: SessionStatus }),
  z.object({ kind: z.literal('paused'), session: SessionStatus, text: z.string() }),
  /** A workflow has completed, or something that nobody waits for has gone wrong. */
  z.object({ kind: z.enum(['completed', 'trouble']), session: SessionStatus, text: z.string() }),
  z.object({ kind: z.literal('setup-failed'), session: SessionStatus, text: z.string() }),
  z.object({ kind: z.literal('undelivered'), session: SessionStatus, text: z.string(), messageId: z.string() }),
]);
export type Notice = z.infer<typeof Notice>;

export const WindowEvent = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('hello'),
    agents: z.array(z.object({ name: z.string(), title: z.string(), isHostedWhenTyped: z.boolean() })),
    /** Variables that a terminal must not inherit from whatever started the editor. */
    identityVariables: z.array(z.string()),
    /** The tabs that this workspace had last. */
    tabs: z.array(z.string()),
    /** Every session's. Those that are not in `sessions` follow in batches, so that no one event blocks the window. */
    ids: z.array(z.string()),
    sessions: z.array(SessionStatus),
  }),
  z.object({ type: z.literal('sessions'), changed: z.array(SessionStatus), removed: z.array(z.string()) }),
  z.object({ type: z.literal('worktrees'), worktrees: z.array(Worktree) }),
  z.object({ type: z.literal('workflows'), workflows: z.array(WorkflowStatus) }),
  z.object({ type: z.literal('approvals'), approvals: z.array(Approval) }),
  z.object({ type: z.literal('schedules'), schedules: z.array(Schedule) }),
  /** The graphs of this window's folders, and the vaults. */
  z.object({ type: z.literal('sources'), graphs: z.array(GraphStatus), vaults: z.array(VaultStatus) }),
  /** The latest of them. */
  z.object({ type: z.literal('memories'), memories: z.array(MemorySummary), total: z.int() }),
  z.object({ type: z.literal('notice'), notice: Notice }),
  z.object({ type: z.literal('request'), id: z.string(), request: WindowRequest }),
]);
export type WindowEvent = z.infer<typeof WindowEvent>;

/** From the server's worker thread to the editor that hosts it. */
export const WorkerReport = z.object({ problem: z.string() });
