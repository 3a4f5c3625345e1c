import * as z from 'zod/mini';
import { Role } from './conversation';
import { Session } from './session';

const Excerpt = z.object({
  index: z.int(),
  role: Role,
  text: z.string(),
  /** Where the query's words stand in `text`, as `[start, end]`. */
  highlights: z.array(z.tuple([z.int(), z.int()])),
});
export type Excerpt = z.infer<typeof Excerpt>;

export const SearchResults = z.object({
  results: z.array(
    z.object({
      session: Session,
      lastActivity: z.string(),
      matches: z.int(),
      /** The number of the best matching message. */
      best: z.int(),
      snippets: z.array(Excerpt),
      context: z.optional(z.array(Excerpt)),
    }),
  ),
  /** Matching sessions, before the limit. */
  total: z.int(),
  /** `session` when no one message had every word. */
  level: z.enum(['message', 'session']),
  /** False for a query that is only punctuation. */
  hasWords: z.boolean(),
  /** Conversations that are still to be read. */
  indexing: z.int(),
  skipped: z.array(z.object({ session: z.nullable(Session), path: z.nullable(z.string()), problem: z.string() })),
});
export type SearchResults = z.infer<typeof SearchResults>;
