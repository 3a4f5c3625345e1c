import { conversationOf, positionOf } from '../conversations/messageIds';
import { giveWay } from '../platform/giveWay';
import { toExpression } from './ftsExpression';
import { wantedTerms, type Query } from './query';
import { firstHitOf, HIT_KINDS, hitKind, hitMessage, type Shard, type WordIndex } from './wordIndex';

/** How long a search may run before other requests get a turn. */
const SLICE_MS = 10;

export interface Scope {
  /** Keeps to one conversation. */
  only?: number;
  /** The conversation whose own `vsearch` calls are not hits. */
  caller?: number | null;
}

/** The matching messages of one conversation. */
export interface Match {
  conversation: number;
  /** They are `hits[from]` up to `hits[to]`. A common word has thousands of matches, which share a few such lists. */
  hits: Float64Array;
  from: number;
  to: number;
  /** How many are the user's and the agent's messages, and how many tool calls. */
  talk: number;
  tools: number;
  /** Where no one message has every term: a position for each term. */
  covering?: number[];
}

const isTalk = (hit: number): boolean => hitKind(hit) === HIT_KINDS.talk;
const hitsOf = ({ hits, from, to }: Match): number[] => [...hits.subarray(from, to)];

/** The positions of a match's messages of each kind, in order. */
export function positionsOf(match: Match): { talk: number[]; tools: number[] } {
  const positions = { talk: [] as number[], tools: [] as number[] };
  for (const hit of hitsOf(match)) positions[isTalk(hit) ? 'talk' : 'tools'].push(positionOf(hitMessage(hit)));
  return positions;
}

function byConversation(hits: Float64Array): Match[] {
  const matches: Match[] = [];
  for (let from = 0, to = 0; from < hits.length; from = to) {
    const conversation = conversationOf(hitMessage(hits[from] ?? 0));
    const end = firstHitOf(conversation + 1);
    let talk = 0;
    for (; to < hits.length && (hits[to] ?? 0) < end; to++) if (isTalk(hits[to] ?? 0)) talk++;
    matches.push({ conversation, hits, from, to, talk, tools: to - from - talk });
  }
  return matches;
}

const withoutSearchCalls = (match: Match): Match[] =>
  byConversation(Float64Array.from(hitsOf(match).filter((hit) => hitKind(hit) !== HIT_KINDS.searchCall)));

/** Joins what each term matches in one conversation. */
function joined(parts: Match[]): Match[] {
  const covering = parts.map(positionsOf).flatMap(({ talk, tools }) => talk[0] ?? tools[0] ?? []);
  const hits = Float64Array.from(new Set(parts.flatMap(hitsOf))).sort();
  return byConversation(hits).map((match) => ({ ...match, covering }));
}

/** Runs queries over the index, a shard at a time. */
export class Matcher {
  private sliceBegan = performance.now();

  constructor(
    private readonly index: WordIndex,
    private readonly scope: Scope = {},
  ) {}

  /** Conversations in which one message satisfies the query. */
  async inMessages(query: Query): Promise<Match[]> {
    let found: Match[] = [];
    for (const shard of this.shards()) found = found.concat(await this.find(shard, query));
    return found;
  }

  /** Conversations that satisfy the query as a whole. */
  async inConversations(query: Query): Promise<Match[]> {
    const found: Match[] = [];
    for (const shard of this.shards()) {
      const byTerm = new Map<Query, Map<number, Match>>();
      for (const term of [...wantedTerms(query), ...wantedTerms(query, false)])
        byTerm.set(term, new Map((await this.find(shard, term)).map((match) => [match.conversation, match])));
      const wanted = wantedTerms(query).flatMap((term) => byTerm.get(term) ?? []);
      for (const conversation of new Set(wanted.flatMap((matches) => [...matches.keys()]))) {
        const holds = (part: Query): boolean => {
          if (part.kind === 'term') return byTerm.get(part)?.has(conversation) ?? false;
          if (part.kind === 'not') return !holds(part.operand);
          return part.kind === 'and' ? part.operands.every(holds) : part.operands.some(holds);
        };
        if (holds(query)) found.push(...joined(wanted.flatMap((matches) => matches.get(conversation) ?? [])));
      }
    }
    return found;
  }

  private shards(): Shard[] {
    const { only } = this.scope;
    return only === undefined ? [...this.index.shards] : [this.index.shardOf(only) ?? []].flat();
  }

  private async find(shard: Shard, query: Query): Promise<Match[]> {
    if (performance.now() - this.sliceBegan > SLICE_MS) {
      await giveWay();
      this.sliceBegan = performance.now();
    }
    const matches = byConversation(this.index.hits(shard, toExpression(query), this.scope.only));
    const own = matches.find(({ conversation }) => conversation === this.scope.caller);
    if (own) matches.splice(matches.indexOf(own), 1, ...withoutSearchCalls(own));
    return matches;
  }
}
