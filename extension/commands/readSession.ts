import { readingProblem } from '../conversations/conversations';
import { readMessages } from '../conversations/reading';
import type { Reading } from '../protocol/conversation';
import { notAnAgent, unreadable } from '../protocol/errors';
import type { SessionRecord } from '../sessions/sessions';
import type { Host } from './host';

export interface Selection {
  range?: { from: number; to: number };
  /** The last so many of the range. */
  last?: number;
  tools: boolean;
  masked: boolean;
}

/** A session's conversation as its agent has written it by now. */
export async function readSession(
  { catalogue, conversations, indexer, messages }: Host,
  target: SessionRecord,
  selection: Selection,
): Promise<Reading> {
  if (target.agent === null) throw notAnAgent(catalogue.nameOf(target));
  if (target.conversation !== null) await indexer.sync(target.conversation);
  const session = catalogue.describe(target);
  const own = catalogue.conversationOf(target);
  // An agent writes a fork's transcript only with its first new message.
  const origin = own?.count ? undefined : target.forkOf;
  const conversation = origin ? conversations.get(origin.conversation) : own;
  if (!conversation) return { session, total: 0, messages: [] };
  const total = Math.min(conversation.count, origin?.count ?? Infinity);
  const problem = readingProblem(conversation);
  if (problem && total === 0) throw unreadable(session.name, problem);

  const { range, last, tools, masked } = selection;
  const to = Math.min(range?.to ?? Infinity, total);
  const from = Math.max(range?.from ?? 0, to - (last ?? to));
  return {
    session,
    total,
    messages: await readMessages(messages, conversation.number, { from, to, tools, masked }),
    problem,
  };
}
