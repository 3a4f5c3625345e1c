import { Records } from '../store/records';
import type { Store } from '../store/store';

export interface Conversation {
  number: number;
  agent: string;
  /** The agent's own id. */
  id: string;
  /** The agent's configuration folder, which resuming needs too. */
  home: string;
  path: string | null;
  cwd: string;
  project: string;
  /** For a subagent or side chat: the agent's id of the conversation that it served. */
  parent: string | null;
  /** All that is left of it is its id, so that it is not imported again. */
  erased: boolean;
  /** The session under which it is listed. */
  owner: string | null;
  cursor: unknown;
  /** The transcript's size and time when it was last read to its end. */
  stamp: string | null;
  count: number;
  tokens: number;
  title: string | null;
  /** The start of the first user message. */
  opening: string | null;
  lastAt: number;
  /** Records that could not be read, and why the last of them could not. */
  skipped: number;
  skippedProblem: string | null;
  /** Why the transcript as a whole could not be read. */
  problem: string | null;
}

export type ConversationPlace = Pick<Conversation, 'agent' | 'id' | 'home' | 'path' | 'cwd' | 'project' | 'parent'>;

export const UNREAD = { count: 0, tokens: 0, opening: null, skipped: 0, skippedProblem: null } as const;

const NEW = { ...UNREAD, erased: false, owner: null, cursor: null, stamp: null, title: null, lastAt: 0, problem: null };

/** What we know of each conversation, apart from its messages. */
export class Conversations extends Records<number, Conversation> {
  private readonly numbers = new Map<string, number>();
  private lastNumber: number;

  constructor(store: Store) {
    super(store, { name: 'conversations', key: 'number', keyOf: ({ number }) => number });
    for (const { agent, id, number } of this.all()) this.numbers.set(`${agent} ${id}`, number);
    this.lastNumber = store.value<number>("SELECT seq FROM sqlite_sequence WHERE name = 'conversations'") ?? 0;
  }

  find(agent: string, id: string): Conversation | undefined {
    return this.get(this.numbers.get(`${agent} ${id}`));
  }

  /** Adds the conversation, or notes where its transcript is now. An erased one begins afresh. */
  ensure(place: ConversationPlace): Conversation {
    const known = this.find(place.agent, place.id);
    if (known && !known.erased)
      return place.path && place.path !== known.path
        ? this.put({ ...known, home: place.home, path: place.path })
        : known;
    const number = known?.number ?? ++this.lastNumber;
    this.numbers.set(`${place.agent} ${place.id}`, number);
    return this.put({ ...place, ...NEW, number });
  }

  erase({ number, agent, id }: Conversation): void {
    this.put({ ...NEW, number, agent, id, home: '', path: null, cwd: '', project: '', parent: null, erased: true });
  }
}

/** What a reader should be told is missing from our copy. */
export function readingProblem({ problem, skipped, skippedProblem }: Conversation): string | undefined {
  if (problem) return `its transcript could not be read: ${problem}`;
  return skipped > 0
    ? `${skipped} ${skipped === 1 ? 'record was' : 'records were'} skipped: ${skippedProblem}`
    : undefined;
}
