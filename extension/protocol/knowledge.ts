import * as z from 'zod/mini';

export const MemorySummary = z.object({
  id: z.string(),
  title: z.string(),
  tags: z.array(z.string()),
  project: z.nullable(z.string()),
  /** The session that it was drawn from, and the numbers of the messages. */
  source: z.nullable(z.object({ id: z.string(), name: z.string(), messages: z.array(z.int()) })),
  /** A person has written or changed it, so no review will. */
  edited: z.boolean(),
  createdAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
});
export type MemorySummary = z.infer<typeof MemorySummary>;

/** A `suggestion` is what a review would have written, had the user not edited the entry. */
export const Author = z.enum(['user', 'review', 'suggestion']);
export type Author = z.infer<typeof Author>;

export const Memory = z.object({
  ...MemorySummary.shape,
  body: z.string(),
  /** The oldest first. */
  revisions: z.array(z.object({ number: z.int(), by: Author, at: z.iso.datetime(), markdown: z.string() })),
  markdown: z.string(),
});
export type Memory = z.infer<typeof Memory>;

export const VaultStatus = z.object({
  id: z.string(),
  folder: z.string(),
  /** Null until this server has begun to look at it. */
  notes: z.nullable(z.int()),
  pending: z.int(),
  isInSettings: z.boolean(),
  problem: z.nullable(z.string()),
});
export type VaultStatus = z.infer<typeof VaultStatus>;

export const MemoryHits = z.object({
  total: z.int(),
  results: z.array(z.object({ ...MemorySummary.shape, excerpt: z.string() })),
});
export type MemoryHits = z.infer<typeof MemoryHits>;

export const NoteHits = z.object({
  total: z.int(),
  results: z.array(
    z.object({
      vault: z.string(),
      path: z.string(),
      title: z.string(),
      tags: z.array(z.string()),
      excerpt: z.string(),
    }),
  ),
  /** Why something may be missing. */
  notices: z.array(z.string()),
});
export type NoteHits = z.infer<typeof NoteHits>;

/** A review is known by its `dreaming` session. */
export const ReviewStatus = z.object({
  id: z.string(),
  sourceId: z.string(),
  state: z.enum(['running', 'done', 'failed', 'cancelled']),
  outcome: z.nullable(z.string()),
  memories: z.array(z.object({ id: z.string(), title: z.string() })),
});
export type ReviewStatus = z.infer<typeof ReviewStatus>;
