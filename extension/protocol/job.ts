import * as z from 'zod/mini';

export const Job = z.object({
  id: z.string(),
  label: z.string(),
  /** For people to read. */
  command: z.string(),
  state: z.enum(['running', 'exited', 'killed', 'lost']),
  exitCode: z.nullable(z.int()),
  startedAt: z.iso.datetime(),
  elapsedMs: z.number(),
  /** It does not hold its session at `working`. */
  background: z.boolean(),
});
export type Job = z.infer<typeof Job>;

export const JobReport = z.object({
  ...Job.shape,
  /** The end of its output. */
  tail: z.string(),
  /** The file with all of it, for as long as that is kept. */
  log: z.nullable(z.string()),
  /** What is missing from the log, or why the job was lost. */
  problem: z.optional(z.string()),
});
export type JobReport = z.infer<typeof JobReport>;
