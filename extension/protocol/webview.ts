import * as z from 'zod/mini';
import type { Reading } from './conversation';
import type { SearchResults } from './search';
import type { SessionStatus } from './session';

export const FromConversation = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('read'), id: z.int(), from: z.int(), to: z.int() }),
  z.object({
    type: z.literal('act'),
    action: z.enum(['openSession', 'resumeSession', 'forkSession', 'exportSession', 'restoreSession']),
  }),
]);
export type FromConversation = z.infer<typeof FromConversation>;

/** Where a search found something, and the words to mark there. */
export interface Hit {
  index: number;
  words: string[];
}

export type ToConversation =
  | { type: 'session'; session: SessionStatus; agentTitle: string }
  | { type: 'reveal'; hit: Hit | undefined }
  | { type: 'read'; id: number; reading: Reading }
  | { type: 'problem'; message: string };

export const SearchQuery = z.object({
  text: z.string(),
  everywhere: z.boolean(),
  archived: z.boolean(),
  limit: z.int(),
});
export type SearchQuery = z.infer<typeof SearchQuery>;

export const FromSearch = z.discriminatedUnion('type', [
  z.object({ type: z.literal('search'), query: SearchQuery }),
  z.object({
    type: z.literal('open'),
    session: z.string(),
    hit: z.object({ index: z.int(), words: z.array(z.string()) }),
  }),
]);
export type FromSearch = z.infer<typeof FromSearch>;

export type ToSearch =
  { type: 'focus' } | { type: 'found'; found: SearchResults } | { type: 'problem'; message: string };
