import * as z from 'zod/mini';
import { View } from './session';

const text = z.nullable(z.string());

/** A null model, effort or view follows the agent's settings as they are at each run. */
export const ScheduleWish = z.object({
  name: z.string(),
  cron: z.string(),
  prompt: z.string(),
  agent: z.string(),
  model: text,
  effort: text,
  view: z.nullable(View),
  cwd: z.string(),
});
export type ScheduleWish = z.infer<typeof ScheduleWish>;

export const Schedule = z.object({
  id: z.string(),
  ...ScheduleWish.shape,
  project: z.string(),
  nextRun: z.nullable(z.iso.datetime()),
  lastRun: z.nullable(z.iso.datetime()),
  /** The sessions of its runs, the oldest first. */
  runs: z.array(z.string()),
  /** Times that have passed since the last run began, because it had not finished. */
  skipped: z.int(),
});
export type Schedule = z.infer<typeof Schedule>;
