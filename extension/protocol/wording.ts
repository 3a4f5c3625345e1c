import { compact, duration, oneLine, plainText, plural } from '../platform/plainText';
import type { GraphStatus } from './graph';
import type { Author, VaultStatus } from './knowledge';
import type { JobReport } from './job';
import type { SearchResults } from './search';
import type { Activity, Reason, SessionStatus } from './session';
import type { FlowState, TaskStatus } from './workflow';
import type { Loss, Merge, Worktree } from './worktree';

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
  preparing: 'being set up',
  'setup-failed': 'setup failed',
  exited: 'exited',
  stopped: 'stopped',
  'stop-failed': 'stop failed',
  lost: 'ended unexpectedly',
};

export const shortId = (id: string): string => id.slice(0, 8);

export const CALL_LINE_LENGTH = 160;

/** A tool call in one line. An edit's diff is left out. */
export const callLine = (tool: string, input: string): string =>
  oneLine(`${tool}: ${input.trimStart().replace(/^([^\n]*)\n@@[^]*/, '$1')}`, CALL_LINE_LENGTH);

export const folderName = (path: string): string => path.split(/[\\/]/).at(-1) || path;

/** Why a session is in its state, in the words that the shell and the editor both use. */
export function reasonText({ reason, live }: SessionStatus): string | undefined {
  if (reason) return REASONS[reason];
  return live ? undefined : 'not running';
}

/** The task of a session that is starting goes without saying. */
export const queueText = ({ queued, paused, reason }: SessionStatus): string | false =>
  queued > 0 &&
  !['preparing', 'starting', 'startup-dialog'].includes(reason ?? '') &&
  `${queued} ${paused ? 'paused' : 'queued'}`;

export function jobOutcome({ label, state, exitCode, elapsedMs, problem }: Omit<JobReport, 'tail' | 'log'>): string {
  const time = duration(elapsedMs);
  const outcomes = {
    running: `has been running for ${time}`,
    exited: `exited with code ${exitCode} after ${time}`,
    killed: `was killed after ${time} (exit code ${exitCode})`,
    lost: `was lost after ${time}`,
  };
  return `"${label}" ${outcomes[state]}${problem ? `: ${oneLine(problem, 300)}` : ''}`;
}

/** What a notification says. */
export function attentionText(name: string, { turn, reason, detail }: Activity): string {
  const end = detail ? `: ${detail}` : '.';
  if (turn === 'asking')
    return `“${name}” ${reason === 'permission' ? 'asks for permission' : 'needs an answer'}${end}`;
  if (reason === 'api-error' || reason === 'usage-limit') return `“${name}” has stopped (${REASONS[reason]})${end}`;
  return reason === 'lost' || (reason === 'exited' && turn !== 'waiting')
    ? `“${name}” ended unexpectedly${end}`
    : `“${name}” has finished.`;
}

export const statistics = (messages: number, tokens: number): string =>
  plural(messages, 'message') + (tokens > 0 ? `, ${compact(tokens)} tokens` : '');

export function graphText({ state, progress, size }: GraphStatus): string {
  const share = progress?.total ? ` ${Math.floor((progress.current / progress.total) * 100)}%` : '';
  if (state === 'indexing') return progress ? `indexing: ${progress.phase}${share}` : 'indexing';
  if (state === 'installing') return 'installing codegraph';
  if (state === 'off' || state === 'failed') return state;
  return size ? `${plural(size.files, 'file')}, ${plural(size.symbols, 'symbol')}` : 'on';
}

export const vaultText = ({ notes, pending, problem }: VaultStatus): string =>
  [
    notes === null ? !problem && 'indexed at the first search' : plural(notes, 'note'),
    pending > 0 && 'indexing',
    problem,
  ]
    .filter(Boolean)
    .join(', ');

export const REVIEW_OF = 'Review of';

export const REVISED_BY: Record<Author, string> = {
  user: 'written by hand',
  review: 'drawn by a review',
  suggestion: 'suggested by a review',
};

export const flowText = ({ state, round }: Pick<TaskStatus, 'state' | 'round'>): string =>
  `${state.replace('_', ' ')}${round > 0 ? `, round ${round}` : ''}`;

/** A heading and its items, of which at most `limit` are shown. Nothing for no items. */
export function listing(heading: string, items: string[], limit = Infinity): string[] {
  const rest = items.length > limit ? [`and ${items.length - limit} more`] : [];
  const lines = [...items.slice(0, limit), ...rest].map((item) => `  ${plainText(item).replaceAll('\n', '\\n')}`);
  return items.length === 0 ? [] : [`${heading}:`, ...lines];
}

export const lossLines = ({ edited, untracked, commits, unsavable }: Loss, limit?: number): string[] => [
  ...listing('Edits that are not committed', edited, limit),
  ...listing('Untracked files', untracked, limit),
  ...listing('Commits that no other branch has', commits, limit),
  ...listing('Ignored files and nested repositories, which cannot be saved', unsavable, limit),
];

export const mergeLines = ({ commits, files, uncommitted, conflicts, outcome }: Merge, limit?: number): string[] => [
  ...listing(plural(commits.length, 'commit'), commits, limit),
  ...listing(plural(files.length, 'file'), files, limit),
  ...listing('Not committed in the worktree', uncommitted, limit),
  ...listing(outcome === 'preview' ? 'These would conflict' : 'Conflicts', conflicts ?? [], limit),
];

export const overlapLines = ({ overlaps }: Worktree): string[] =>
  overlaps.map(
    ({ branch, files, count }) =>
      `${branch} has also changed ${files.join(', ')}${count > files.length ? ` and ${count - files.length} more` : ''}`,
  );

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

export const isOver = ({ state }: { state: FlowState }): boolean => state === 'completed' || state === 'stopped';

/** In this machine's time zone: `2027-01-02 18:30`. */
export function localTime(time: number | string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
}

export const isNothingLost = ({ edited, untracked, commits, unsavable }: Loss): boolean =>
  edited.length + untracked.length + commits.length + unsavable.length === 0;
