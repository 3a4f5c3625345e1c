import { setTimeout as sleep } from 'node:timers/promises';
import { conversationOf, positionOf } from '../conversations/messageIds';
import { toExpression } from './ftsExpression';
import { wantedTerms, type Query } from './query';
import { HIT_KINDS, hitKind, hitMessage, type Shard, type WordIndex } from './wordIndex';

/** How long a search may run before other requests get a turn. */
const SLICE_MS = 25;

export interface Scope {
  /** Keeps to one conversation. */
  only?: number;
  includes(conversation: number): boolean;
  /** The conversation whose own `vsearch` calls are not hits. */
  caller?: number | null;
}

/** The matching messages of one conversation. */
export interface Match {
  conversation: number;
  /** Positions of the user's and the agent's messages, and of tool calls, each in order. */
  talk: number[];
  tools: number[];
  /** Where no one message has every term: a position for each term. */
  covering?: number[];
}

function group(hits: number[], scope: Scope): Map<number, Match> {
  const matches = new Map<number, Match>();
  let conversation = -1;
  let isIncluded = false;
  let match: Match | undefined;
  for (const hit of hits) {
    const id = hitMessage(hit);
    if (conversationOf(id) !== conversation) {
      conversation = conversationOf(id);
      isIncluded = scope.includes(conversation);
      match = undefined;
    }
    if (!isIncluded || (hitKind(hit) === HIT_KINDS.searchCall && conversation === scope.caller)) continue;
    if (!match) matches.set(conversation, (match = { conversation, talk: [], tools: [] }));
    (hitKind(hit) === HIT_KINDS.talk ? match.talk : match.tools).push(positionOf(id));
  }
  return matches;
}

const union = (lists: number[][]): number[] => [...new Set(lists.flat())].sort((a, b) => a - b);

/** Runs queries over the index, a shard at a time. */
export class Matcher {
  private sliceBegan = performance.now();

  constructor(
    private readonly index: WordIndex,
    private readonly scope: Scope,
  ) {}

  /** Conversations in which one message satisfies the query. */
  async inMessages(query: Query): Promise<Match[]> {
    const found: Match[][] = [];
    for (const shard of this.shards()) found.push([...(await this.find(shard, query)).values()]);
    return found.flat();
  }

  /** Conversations that satisfy the query as a whole. */
  async inConversations(query: Query): Promise<Match[]> {
    const found: Match[] = [];
    for (const shard of this.shards()) {
      const byTerm = new Map<Query, Map<number, Match>>();
      for (const term of [...wantedTerms(query), ...wantedTerms(query, false)])
        byTerm.set(term, await this.find(shard, term));
      const wanted = wantedTerms(query).flatMap((term) => byTerm.get(term) ?? []);
      for (const conversation of new Set(wanted.flatMap((matches) => [...matches.keys()]))) {
        const holds = (part: Query): boolean => {
          if (part.kind === 'term') return byTerm.get(part)?.has(conversation) ?? false;
          if (part.kind === 'not') return !holds(part.operand);
          return part.kind === 'and' ? part.operands.every(holds) : part.operands.some(holds);
        };
        if (!holds(query)) continue;
        const parts = wanted.flatMap((matches) => matches.get(conversation) ?? []);
        found.push({
          conversation,
          talk: union(parts.map(({ talk }) => talk)),
          tools: union(parts.map(({ tools }) => tools)),
          covering: parts.flatMap(({ talk, tools }) => talk[0] ?? tools[0] ?? []),
        });
      }
    }
    return found;
  }

  private shards(): Shard[] {
    const { only } = this.scope;
    return only === undefined ? [...this.index.shards] : [this.index.shardOf(only) ?? []].flat();
  }

  private async find(shard: Shard, query: Query): Promise<Map<number, Match>> {
    if (performance.now() - this.sliceBegan > SLICE_MS) {
      // A request takes several turns of the event loop to arrive, so one turn would not let it in.
      await sleep(1);
      this.sliceBegan = performance.now();
    }
    return group(this.index.hits(shard, toExpression(query), this.scope.only), this.scope);
  }
}
