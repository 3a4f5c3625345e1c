import type { Environment } from '../platform/environment';
import type { Agent } from './agent';

/** What a transcript says, in the order in which it says it. A `key` is the agent's own name for a call or a place. */
export type Change =
  | { kind: 'message'; role: 'user' | 'assistant'; text: string; time?: number }
  /** More of the last message. */
  | { kind: 'append'; text: string }
  | { kind: 'call'; tool: string; input: string; time?: number; key?: string; result?: string }
  /** A call's input as it now stands, or its output so far. */
  | { kind: 'progress'; key: string; input?: string; output?: string }
  /** With no text, the output so far stands. */
  | { kind: 'result'; key: string; text: string }
  /** Names the place after the last message. */
  | { kind: 'mark'; key: string }
  /** All after the place with this name, if there is one, was abandoned. */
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

/** A conversation, as the beginning of its transcript describes it. */
export interface Found {
  id: string;
  cwd?: string;
  /** For a subagent or side chat: the conversation that it served. */
  parent?: string;
  /** For one of many in a database: a text that changes whenever it does. */
  stamp?: string;
}

export interface Reader extends Agent {
  /** Homes beside the one that its variable names. */
  otherHomes?(env: Environment): string[];
  /** The folders of a home that hold transcripts, and how many levels of folders lie between. */
  folders: Record<string, number>;
  /** The transcript that a file of those folders is, or is a part of. */
  transcriptOf(file: string): string | undefined;
  identify(path: string): Promise<Found[]>;
  /** What was written since the cursor, in batches of bounded size. */
  read(source: Source, cursor: unknown): AsyncIterable<Batch>;
  /** For an agent that keeps titles outside its transcripts. */
  readTitle?(source: Source): Promise<string | undefined>;
  /** Deletes a transcript that we wrote ourselves. An agent's own are never touched. */
  discard?(path: string): Promise<void>;
  /** The latest transcript of a conversation, where its id is enough to find it. */
  locate?(home: string, conversationId: string): Promise<string | undefined>;
}

export const isDatabase = (path: string): boolean => /\.(db|sqlite3)$/.test(path);

export const message = (role: 'user' | 'assistant', text: string | undefined, time: number | undefined): Change[] =>
  text ? [{ kind: 'message', role, text, time }] : [];
