import * as z from 'zod/mini';
import { Subject, type Approval } from './approval';
import { ChatAction, type ChatEvent } from './chat';
import { RequestId } from './command';
import type { Reading } from './conversation';
import { Image, type QueuedMessage } from './mail';
import type { SearchResults } from './search';
import type { Activity, SessionStatus } from './session';

/** Commands of ours that take a session's id. */
const SessionCommand = z.enum([
  'openSession',
  'resumeSession',
  'forkSession',
  'exportSession',
  'restoreSession',
  'switchView',
]);
export type SessionCommand = z.infer<typeof SessionCommand>;

/** What a person typed and sent: a message, or one of the chat's own commands. */
const Submission = z.object({ id: RequestId, text: z.string(), images: z.array(Image), steer: z.boolean() });
export type Submission = z.infer<typeof Submission>;

const PageRequest = z.discriminatedUnion('type', [
  z.object({ type: z.literal('read'), from: z.int(), to: z.int() }),
  z.object({ type: z.literal('findFiles'), query: z.string() }),
  z.object({ type: z.literal('openFile'), reference: z.string() }),
  z.object({ type: z.literal('copy'), text: z.string() }),
  z.object({ type: z.literal('command'), command: SessionCommand }),
  z.object({ type: z.literal('job'), command: z.enum(['showJobLog', 'stopJob']), id: z.string() }),
  z.object({ type: z.literal('submit'), submission: Submission }),
  z.object({ type: z.literal('act'), action: ChatAction }),
  z.object({
    type: z.literal('editQueued'),
    id: z.string(),
    text: z.optional(z.string()),
    steer: z.optional(z.boolean()),
  }),
  z.object({ type: z.literal('removeQueued'), id: z.string() }),
  z.object({ type: z.literal('resumeQueue') }),
]);
export type PageRequest = z.infer<typeof PageRequest>;

export type PageReply<R extends PageRequest> = R extends { type: 'read' }
  ? Reading
  : R extends { type: 'findFiles' }
    ? string[]
    : unknown;

export const FromConversation = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('draft'), text: z.string() }),
  z.object({ type: z.literal('request'), id: z.int(), request: PageRequest }),
]);
export type FromConversation = z.infer<typeof FromConversation>;

/** Where a search found something, and the words to mark there. */
export interface Hit {
  index: number;
  words: string[];
}

/** Comes with the page itself, so that its first frame waits for no message. */
export interface Opening {
  session: SessionStatus;
  agentTitle: string;
  hit: Hit | undefined;
  stored: { from: number; to: number; reading: Reading };
}

export type ToConversation =
  | { type: 'session'; session: SessionStatus; agentTitle: string }
  /** With no hit, the latest. */
  | { type: 'reveal'; hit: Hit | undefined }
  | { type: 'reply'; id: number; value: unknown }
  | { type: 'refusal'; id: number; message: string }
  | { type: 'chat'; events: ChatEvent[] }
  | { type: 'activity'; activity: Activity }
  /** The runner has gone, so the stored messages are all there is. */
  | { type: 'unlinked' }
  | { type: 'queue'; messages: QueuedMessage[] }
  | { type: 'draft'; text: string }
  | { type: 'problem'; message: string };

export const SearchQuery = z.object({
  text: z.string(),
  everywhere: z.boolean(),
  archived: z.boolean(),
  limit: z.int(),
});
export type SearchQuery = z.infer<typeof SearchQuery>;

export const FromSearch = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('import'), query: SearchQuery }),
  z.object({ type: z.literal('search'), query: SearchQuery }),
  z.object({
    type: z.literal('open'),
    session: z.string(),
    hit: z.object({ index: z.int(), words: z.array(z.string()) }),
  }),
]);
export type FromSearch = z.infer<typeof FromSearch>;

export type ToSearch =
  | { type: 'focus' }
  | { type: 'found'; found: SearchResults & { isAllImported: boolean } }
  | { type: 'problem'; message: string };

export const FromApprovals = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('edit'), id: z.string(), subject: Subject }),
  z.object({ type: z.literal('answer'), id: z.string(), subject: Subject, isAccepted: z.boolean() }),
]);
export type FromApprovals = z.infer<typeof FromApprovals>;

export interface ToApprovals {
  approvals: Approval[];
  agents: { name: string; title: string }[];
  /** The card that the user has just opened. */
  opened?: string;
}
