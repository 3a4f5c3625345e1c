import { Cron } from 'croner';
import { errorMessage } from '../platform/failures';
import { invalidCron } from '../protocol/errors';

/** The first time after `after`, on this machine's clock. Null if there is none. */
export function nextTime(expression: string, after: number): number | null {
  // The library would take anything with a colon for one date.
  if (expression.includes(':')) throw invalidCron(expression, 'a time of day is written as minute, then hour');
  if (!/^(@\w+|\S+(\s+\S+){4})$/.test(expression)) throw invalidCron(expression, 'it must have five fields');
  try {
    return new Cron(expression).nextRun(new Date(after))?.getTime() ?? null;
  } catch (error) {
    throw invalidCron(expression, errorMessage(error).replace(/^CronPattern: |\.$/g, ''));
  }
}
