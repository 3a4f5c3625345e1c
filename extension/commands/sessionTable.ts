import { ago, compact, plainText } from '../platform/plainText';
import type { SessionStatus, State } from '../protocol/session';
import { queueText, reasonText, shortId } from '../protocol/wording';
import { table, type Style, type Tone } from './style';

const TONES: Record<State, Tone> = { working: 'blue', asking: 'yellow', waiting: 'green', unknown: 'dim' };

export const stateTone = ({ state, live }: SessionStatus): Tone => (live ? TONES[state] : 'dim');

export function explanation(session: SessionStatus): string {
  const { archived, detail } = session;
  const text = [[queueText(session), reasonText(session), archived && 'archived'].filter(Boolean).join(', '), detail]
    .filter(Boolean)
    .join(': ');
  return text && ` (${text})`;
}

/** Keeps the given order among siblings, and puts each child under its parent. */
function nested(sessions: SessionStatus[]): { session: SessionStatus; depth: number }[] {
  const children = new Map<string | null, SessionStatus[]>([
    [null, []],
    ...sessions.map(({ id }): [string, SessionStatus[]] => [id, []]),
  ]);
  for (const session of sessions) (children.get(session.parentId) ?? children.get(null))?.push(session);
  const under = (parentId: string | null, depth: number): ReturnType<typeof nested> =>
    (children.get(parentId) ?? []).flatMap((session) => [{ session, depth }, ...under(session.id, depth + 1)]);
  return under(null, 0);
}

export function sessionTable(sessions: SessionStatus[], style: Style, callerId: string | undefined): string {
  if (sessions.length === 0) return 'no sessions';
  const now = Date.now();
  const hasSeveralProjects = sessions.some(({ project }) => project !== sessions[0]?.project);
  const rows = nested(sessions).map(({ session, depth }): (string | [Tone, string])[] => [
    shortId(session.id),
    [stateTone(session), session.state],
    session.agent ?? 'shell',
    session.agent ? String(session.messages) : '',
    session.tokens > 0 ? compact(session.tokens) : '',
    ago(Date.parse(session.lastActivity), now),
    `${depth > 0 ? `${'  '.repeat(depth - 1)}└ ` : ''}${session.name}` +
      (session.id === callerId ? style('bold', ' (you)') : '') +
      style(
        'dim',
        explanation(session) + (hasSeveralProjects && depth === 0 ? ` in ${plainText(session.project)}` : ''),
      ),
  ]);
  return table(style, ['ID', 'STATE', 'AGENT', 'MSGS', 'TOKENS', 'ACTIVE', 'NAME'], rows);
}
