import { oneLine } from '../platform/plainText';
import type { ShownMessage } from '../protocol/conversation';
import { MAX_PROPOSALS } from './entries';
import type { MemoryRecord } from './memories';

const KNOWN_BODY_LENGTH = 1000;

export const asPiece = ({ index, role, text }: ShownMessage): string => `[${index}] ${role}\n${text}\n\n`;

export function reviewQuestion(known: MemoryRecord[]): string {
  const listed = known.map(({ id, title, body, isEdited }) =>
    JSON.stringify({ id, title, body: oneLine(body, KNOWN_BODY_LENGTH), editedByUser: isEdited }),
  );
  return [
    'What in this conversation is worth remembering for later work on the project?',
    'Keep decisions with their reasons, constraints, pitfalls, commands that worked and what the user prefers.',
    'Leave out progress reports, what the code itself shows, guesses and secrets.',
    `Give at most ${MAX_PROPOSALS} entries, each on one subject and clear to someone who never saw the conversation,`,
    'in the language of the conversation. None is a good answer too. Answer with this JSON and nothing else:',
    '{"memories":[{"title":"one line","body":"Markdown","tags":["a-tag"],"messages":[numbers of the messages that show it]}]}',
    ...(listed.length > 0
      ? ['These entries exist already. Do not repeat one. To correct one, give it whole, with its "id".', ...listed]
      : []),
  ].join('\n');
}
