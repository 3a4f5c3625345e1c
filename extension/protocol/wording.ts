import { compact, plainText, plural } from '../platform/plainText';
import type { SearchResults } from './search';
import type { Reason, SessionStatus } from './session';

const MAX_SKIPPED_SHOWN = 3;

const REASONS: Record<Reason, string> = {
  permission: 'permission',
  question: 'question',
  'sign-in': 'sign-in',
  'startup-dialog': 'start-up dialog',
  interrupted: 'interrupted',
  'api-error': 'API error',
  'usage-limit': 'usage limit',
  starting: 'starting',
  'no-signal': 'no signal',
  outside: 'not started by Vela',
  exited: 'exited',
  stopped: 'stopped',
  'stop-failed': 'stop failed',
  lost: 'ended unexpectedly',
};

export const shortId = (id: string): string => id.slice(0, 8);

export const folderName = (path: string): string => path.split(/[\\/]/).at(-1) || path;

/** Why a session is in its state, in the words that the shell and the editor both use. */
export function reasonText({ reason, live }: SessionStatus): string | undefined {
  if (reason) return REASONS[reason];
  return live ? undefined : 'not running';
}

export const statistics = (messages: number, tokens: number): string =>
  plural(messages, 'message') + (tokens > 0 ? `, ${compact(tokens)} tokens` : '');

export const WIDENED = 'No one message has all the words. These sessions have them between their messages.';

/** Why a search may have missed something. */
export function searchNotes({ hasWords, indexing, skipped }: SearchResults): string[] {
  const unshown = skipped.length - MAX_SKIPPED_SHOWN;
  return [
    !hasWords && 'Only letters and digits are indexed, and the query has none.',
    indexing > 0 && `Still indexing ${plural(indexing, 'conversation')}, so results may be incomplete.`,
    ...skipped
      .slice(0, MAX_SKIPPED_SHOWN)
      .map(({ session, path, problem }) =>
        plainText(`Skipped in ${session ? `${session.name} (${shortId(session.id)})` : path}: ${problem}.`),
      ),
    unshown > 0 && `Skipped in ${plural(unshown, 'other conversation')} too; "vela import" lists them.`,
  ].filter((note) => note !== false);
}
