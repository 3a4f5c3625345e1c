import type { ChatAction } from './chat';

/** The commands that every chat has. They win over an agent's own of the same name. */
export const CHAT_COMMANDS = [
  { name: '/btw', description: 'Ask a side question, which stays out of the history' },
  { name: '/new-session', description: 'Start a new session with this agent' },
  { name: '/resume', description: 'Pick an earlier session' },
  { name: '/sessions', description: 'Show all sessions' },
] as const;

export type TypedLine =
  | { type: 'message' | 'new-session' | 'resume' | 'sessions' }
  | Extract<ChatAction, { type: 'aside' | 'shell' }>
  | { type: 'incomplete'; hint: string };

/** What a person means by what they typed into a chat. */
export function readTypedLine(text: string): TypedLine {
  const [, bangs, command] = /^(!!?)([^]*)$/.exec(text) ?? [];
  if (command !== undefined)
    return command.trim()
      ? { type: 'shell', command: command.trim(), isShared: bangs === '!' }
      : { type: 'incomplete', hint: `Type a command after ${bangs}.` };
  const [, name, rest = ''] = /^\/(\S+)\s*([^]*)$/.exec(text.trimEnd()) ?? [];
  if (name === 'btw')
    return rest ? { type: 'aside', question: rest } : { type: 'incomplete', hint: 'Type a question after /btw.' };
  return { type: !rest && (name === 'new-session' || name === 'resume' || name === 'sessions') ? name : 'message' };
}
