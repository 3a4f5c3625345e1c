import { asString, type JsonObject } from '../platform/json';
import type { Binding } from '../protocol/runner';

/** The hook events that Claude Code and Codex share. Both have long had them; an unknown name opens a dialog. */
export const HOOK_EVENTS = { SessionStart: 'started', UserPromptSubmit: 'prompt', Stop: 'finished' } as const;

export const hookEvent = (payload: JsonObject): (typeof HOOK_EVENTS)[keyof typeof HOOK_EVENTS] | undefined =>
  Object.entries(HOOK_EVENTS).find(([name]) => name === payload.hook_event_name)?.[1];

/** The conversation that a hook is about, unless it comes from a subagent. */
export function hookConversation(payload: JsonObject): Binding | undefined {
  const id = asString(payload.session_id);
  return id && !payload.agent_id ? { id, path: asString(payload.transcript_path) ?? null } : undefined;
}

export const hookText = (payload: JsonObject): string | undefined =>
  asString(payload.prompt ?? payload.last_assistant_message);
