import * as z from 'zod/mini';
import { View } from './session';

const choice = z.optional(z.string());

export const AgentSettings = z.object({
  executable: choice,
  args: z.optional(z.array(z.string())),
  view: z.optional(View),
  model: choice,
  effort: choice,
  permissionMode: choice,
  /** Makes an agent of a name that we do not know: the arguments with which it speaks ACP. */
  acp: z.optional(z.array(z.string())),
});
export type AgentSettings = z.infer<typeof AgentSettings>;

/** Those that a project may set for itself. */
export const WorktreeSettings = z.object({
  include: z._default(z.array(z.string()), []),
  setup: z._default(z.string(), ''),
});
export type WorktreeSettings = z.infer<typeof WorktreeSettings>;
export const ProjectWorktreeSettings = z.partial(z.object({ include: z.array(z.string()), setup: z.string() }));

/** The `vela.*` settings that the server needs, shaped as VS Code's configuration gives them. */
export const Settings = z.object({
  agents: z._default(z.record(z.string(), AgentSettings), {}),
  spawn: z.prefault(
    z.object({
      confirm: z._default(z.boolean(), true),
      maxDepth: z._default(z.int().check(z.minimum(0)), 4),
      maxLive: z._default(z.int().check(z.minimum(0)), 16),
    }),
    {},
  ),
  worktree: z.prefault(z.object({ ...WorktreeSettings.shape, folder: z._default(z.string(), '') }), {}),
  workflow: z.prefault(
    z.object({
      maxRounds: z._default(z.int().check(z.minimum(1)), 10),
      retryAfterLimitMinutes: z._default(z.number().check(z.minimum(0)), 0),
    }),
    {},
  ),
  sessions: z.prefault(z.object({ idleMinutes: z._default(z.number().check(z.minimum(0)), 30) }), {}),
  mcp: z.prefault(z.object({ hostedAgents: z._default(z.boolean(), true) }), {}),
  terminal: z.prefault(z.object({ hostTypedAgents: z._default(z.boolean(), false) }), {}),
  history: z.prefault(
    z.object({ discover: z._default(z.boolean(), true), exclude: z._default(z.array(z.string()), []) }),
    {},
  ),
  knowledge: z.prefault(
    z.object({
      vaults: z._default(z.array(z.string()), []),
      graphIdleMinutes: z._default(z.number().check(z.positive(), z.maximum(10_000)), 10),
    }),
    {},
  ),
  dreaming: z.prefault(
    z.object({
      automatic: z._default(z.boolean(), false),
      idleMinutes: z._default(z.number().check(z.minimum(0)), 20),
      agent: z._default(z.string(), ''),
      model: z._default(z.string(), ''),
    }),
    {},
  ),
  trash: z.prefault(z.object({ retentionDays: z._default(z.number().check(z.minimum(0)), 30) }), {}),
  reference: z.prefault(
    z.object({
      context: z._default(z.enum(['full', 'summarizeFirst']), 'full'),
      agent: choice,
      model: choice,
      effort: choice,
    }),
    {},
  ),
});
export type Settings = z.infer<typeof Settings>;
