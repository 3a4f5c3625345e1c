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
});
export type AgentSettings = z.infer<typeof AgentSettings>;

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
  sessions: z.prefault(z.object({ idleMinutes: z._default(z.number().check(z.minimum(0)), 30) }), {}),
  terminal: z.prefault(z.object({ hostTypedAgents: z._default(z.boolean(), false) }), {}),
  history: z.prefault(
    z.object({ discover: z._default(z.boolean(), true), exclude: z._default(z.array(z.string()), []) }),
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
