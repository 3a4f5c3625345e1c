import type { SessionRecord } from '../sessions/sessions';
import { plainText } from '../platform/plainText';
import type { Context } from './command';

const TERMINAL_PROGRESS_MS = 200;
const LOG_PROGRESS_MS = 3000;
const CLEAR_LINE = '\r\x1b[K';

type Anyone = Context<SessionRecord | undefined>;

/** Says on stderr how long work is getting on: on one line at a terminal, and seldom anywhere else. Returns what ends that. */
export function showProgress(context: Anyone, progress: () => string): () => void {
  const { interactive, toolInput } = context.request;
  let shown = '';
  const show = (): void => {
    if (shown !== (shown = plainText(progress()))) context.note(interactive ? CLEAR_LINE + shown : `${shown}\n`);
  };
  const timer = toolInput ? undefined : setInterval(show, interactive ? TERMINAL_PROGRESS_MS : LOG_PROGRESS_MS);
  return () => {
    clearInterval(timer);
    if (interactive) context.note(CLEAR_LINE);
  };
}

export const withProgress = <T>(context: Anyone, progress: () => string, work: Promise<T>): Promise<T> =>
  work.finally(showProgress(context, progress));
