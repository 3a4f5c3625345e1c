import { readingProblem, type Conversations } from '../conversations/conversations';
import type { Messages } from '../conversations/messages';
import type { Excerpt, SearchResults } from '../protocol/search';
import type { Catalogue } from '../sessions/catalogue';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import { Highlighter } from './excerpts';
import { Matcher, positionsOf, type Match } from './matches';
import { parseQuery, wantedTerms } from './query';
import { searchableText, type WordIndex } from './wordIndex';

const EXCERPTS = 3;
const EXCERPT_LENGTH = 180;
const CONTEXT_LENGTH = 400;
const CONTEXT_AT_ENDS = 2;
const CONTEXT_AROUND = 3;
const HALF_LIFE_MS = 30 * 24 * 60 * 60 * 1000;
/** Today's conversation ranks with an old one that has eight times its matches. */
const RECENCY_WEIGHT = 3;
const TOOL_WEIGHT = 0.2;

export interface SearchRequest {
  query: string;
  limit: number;
  archived: 'without' | 'with' | 'only';
  session?: SessionRecord;
  /** With none, every project. */
  projects: string[];
  caller?: SessionRecord;
  context?: boolean;
}

interface Parts {
  sessions: Sessions;
  catalogue: Catalogue;
  conversations: Conversations;
  messages: Messages;
  /** What is still to be read, and what cannot be. */
  history: { backlog: number; caughtUp(): Promise<void>; unlistedFiles(): { path: string; problem: string }[] };
  words: WordIndex;
}

interface Scored {
  match: Match;
  session: SessionRecord;
  score: number;
}

/** What was said ranks above what only a tool printed. */
const byRank = (a: Scored, b: Scored): number => Math.sign(b.match.talk) - Math.sign(a.match.talk) || b.score - a.score;

const range = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, index) => from + index);
const inOrder = (positions: number[]): number[] => [...new Set(positions)].sort((a, b) => a - b);

/** Where it first came up, then where it was last talked about, then tool output. */
function bestPositions(match: Match): number[] {
  const { talk, tools } = positionsOf(match);
  const best = [
    ...(match.covering ?? []),
    ...talk.slice(0, 1),
    ...talk.slice(-EXCERPTS).reverse(),
    ...tools.slice(-EXCERPTS).reverse(),
  ];
  return [...new Set(best)].slice(0, EXCERPTS);
}

export class Search {
  constructor(private readonly parts: Parts) {}

  async find(request: SearchRequest): Promise<SearchResults> {
    const { conversations, catalogue, history, words } = this.parts;
    const query = parseQuery(request.query);
    await history.caughtUp();
    const matcher = new Matcher(words, {
      only: request.session && (request.session.conversation ?? 0),
      caller: request.caller?.conversation,
    });
    let matches = query ? this.scored(await matcher.inMessages(query), request) : [];
    const widens = query !== undefined && matches.length === 0 && wantedTerms(query).length > 1;
    if (widens) matches = this.scored(await matcher.inConversations(query), request);

    const highlighter = new Highlighter(query ? wantedTerms(query) : []);
    const results = matches
      .sort(byRank)
      .slice(0, request.limit)
      .map(({ match, session }) => {
        const positions = bestPositions(match);
        return {
          session: catalogue.describe(session),
          lastActivity: new Date(catalogue.activeAt(session)).toISOString(),
          matches: match.talk + match.tools,
          best: positions[0] ?? 0,
          snippets: this.excerpts(match.conversation, inOrder(positions), highlighter, EXCERPT_LENGTH),
          ...(request.context && { context: this.context(match.conversation, positions[0] ?? 0, highlighter) }),
        };
      });
    const skipped: SearchResults['skipped'] = conversations
      .all()
      .filter(readingProblem)
      .flatMap((conversation) => {
        const problem = readingProblem(conversation);
        const session = problem && this.sessionInScope(conversation.number, request);
        return session ? [{ session: catalogue.describe(session), path: conversation.path, problem }] : [];
      });
    if (!request.session)
      skipped.push(...history.unlistedFiles().map(({ path, problem }) => ({ session: null, path, problem })));
    const level = widens && results.length > 0 ? 'session' : 'message';
    return { results, total: matches.length, level, hasWords: query !== undefined, indexing: history.backlog, skipped };
  }

  private sessionInScope(number: number, { session, projects, archived }: SearchRequest): SessionRecord | undefined {
    if (session) return session.conversation === number && session.deletedAt === null ? session : undefined;
    const owner = this.parts.sessions.get(this.parts.conversations.get(number)?.owner);
    if (owner?.deletedAt !== null || (projects.length > 0 && !projects.includes(owner.project))) return undefined;
    return archived === 'with' || (archived === 'only') === (owner.archivedAt !== null) ? owner : undefined;
  }

  /** The matches in scope, each with a score for its relevance and recency. */
  private scored(matches: Match[], request: SearchRequest): Scored[] {
    const now = Date.now();
    const scored: Scored[] = [];
    for (const match of matches) {
      const session = this.sessionInScope(match.conversation, request);
      if (!session) continue;
      const relevance = Math.log2(1 + match.talk + TOOL_WEIGHT * match.tools);
      const recency = 0.5 ** (Math.max(0, now - this.parts.catalogue.activeAt(session)) / HALF_LIFE_MS);
      scored.push({ match, session, score: relevance + RECENCY_WEIGHT * recency });
    }
    return scored;
  }

  private excerpts(conversation: number, positions: number[], highlighter: Highlighter, length: number): Excerpt[] {
    return positions.flatMap((index) => {
      const message = this.parts.messages.at(conversation, index);
      if (!message) return [];
      const text = highlighter.excerpt(searchableText(message), length);
      return { index, role: message.role, text, highlights: [...highlighter.spans(text)] };
    });
  }

  private context(conversation: number, best: number, highlighter: Highlighter): Excerpt[] {
    const count = this.parts.conversations.get(conversation)?.count ?? 0;
    const positions = [
      ...range(0, CONTEXT_AT_ENDS),
      ...range(best - CONTEXT_AROUND, best + CONTEXT_AROUND + 1),
      ...range(count - CONTEXT_AT_ENDS, count),
    ];
    return this.excerpts(
      conversation,
      inOrder(positions.filter((position) => position >= 0)),
      highlighter,
      CONTEXT_LENGTH,
    );
  }
}
