import { readingProblem, type Conversations } from '../conversations/conversations';
import type { Messages } from '../conversations/messages';
import type { Excerpt, SearchResults } from '../protocol/search';
import type { Catalogue } from '../sessions/catalogue';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import { Highlighter } from './excerpts';
import { Matcher, type Match, type Scope } from './matches';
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

const range = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, index) => from + index);
const inOrder = (positions: number[]): number[] => [...new Set(positions)].sort((a, b) => a - b);

/** Where it first came up, then where it was last talked about, then tool output. */
function bestPositions({ talk, tools, covering = [] }: Match): number[] {
  const best = [
    ...covering,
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
    const scope: Scope = {
      only: request.session && (request.session.conversation ?? 0),
      includes: (number) => this.sessionInScope(number, request) !== undefined,
      caller: request.caller?.conversation,
    };
    const matcher = new Matcher(words, scope);
    let matches = query ? await matcher.inMessages(query) : [];
    const widens = query !== undefined && matches.length === 0 && wantedTerms(query).length > 1;
    if (widens) matches = await matcher.inConversations(query);

    const highlighter = new Highlighter(query ? wantedTerms(query) : []);
    const results = this.ranked(matches, request).map(({ match, session }) => {
      const positions = bestPositions(match);
      return {
        session: catalogue.describe(session),
        lastActivity: new Date(catalogue.activeAt(session)).toISOString(),
        matches: match.talk.length + match.tools.length,
        best: positions[0] ?? 0,
        snippets: this.excerpts(match.conversation, inOrder(positions), highlighter, EXCERPT_LENGTH),
        ...(request.context && { context: this.context(match.conversation, positions[0] ?? 0, highlighter) }),
      };
    });
    const skipped: SearchResults['skipped'] = conversations.all().flatMap((conversation) => {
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

  /** By relevance and recency. What was said ranks above what only a tool printed. */
  private ranked(matches: Match[], request: SearchRequest): { match: Match; session: SessionRecord }[] {
    const now = Date.now();
    return matches
      .flatMap((match) => {
        const session = this.sessionInScope(match.conversation, request);
        if (!session) return [];
        const relevance = Math.log2(1 + match.talk.length + TOOL_WEIGHT * match.tools.length);
        const recency = 0.5 ** (Math.max(0, now - this.parts.catalogue.activeAt(session)) / HALF_LIFE_MS);
        return { match, session, wasSaid: Number(match.talk.length > 0), score: relevance + RECENCY_WEIGHT * recency };
      })
      .sort((a, b) => b.wasSaid - a.wasSaid || b.score - a.score)
      .slice(0, request.limit);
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
