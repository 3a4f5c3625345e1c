import type { Agent } from './agent';

/** What a transcript says, in the order in which it says it. A `key` is the agent's own name for a message. */
export type Change =
  | { kind: 'message'; role: 'user' | 'assistant'; text: string; time?: number; key?: string }
  | { kind: 'call'; tool: string; input: string; time?: number; key?: string; result?: string }
  | { kind: 'result'; key: string; text: string }
  /** The message with this key, if there is one, and all after it were abandoned. */
  | { kind: 'retract'; key: string }
  /** The last user messages, and all after them, were abandoned. */
  | { kind: 'retractTurns'; count: number }
  /** The transcript was rewritten, and what follows replaces all that came before. */
  | { kind: 'restart' }
  | { kind: 'title'; title: string }
  | { kind: 'tokens'; add: number }
  | { kind: 'skipped'; problem: string };

export interface Batch {
  changes: Change[];
  /** JSON that lets the reader go on after these changes. */
  cursor: unknown;
}

export interface Source {
  home: string;
  id: string;
  path: string;
}

export interface Reader extends Agent {
  /** The transcript of a conversation, if the agent still has it. */
  locate(home: string, conversationId: string): Promise<string | undefined>;
  /** What was written since the cursor, in batches of bounded size. */
  read(source: Source, cursor: unknown): AsyncIterable<Batch>;
}
