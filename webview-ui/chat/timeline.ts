import type { ChatItem } from '../../extension/protocol/chat';
import type { Reading, ShownMessage } from '../../extension/protocol/conversation';
import type { Hit } from '../../extension/protocol/webview';
import type { LiveItems } from './liveItems';

export const PAGE = 40;
/** However long a conversation is, the page holds no more of it than this. */
export const MAX_HELD = 240;

/** A stored message takes the shape of a live item, so that one set of views serves both. */
export interface Row {
  item: ChatItem;
  stored?: ShownMessage;
}

/** Positions count the stored messages before `live.from`, and then the live items. */
interface Stretch {
  live: LiveItems | undefined;
  first: number;
  /** Infinity while it takes in whatever comes. */
  end: number;
}

function storedRow(stored: ShownMessage): Row {
  const { index, role, text, from, input, result } = stored;
  const id = `message-${index}`;
  if (role === 'user') return { stored, item: { kind: role, id, text, from, images: 0 } };
  if (role === 'assistant') return { stored, item: { kind: role, id, text, status: 'done' } };
  const call = { title: text, input: input ?? '', text: result ?? '' };
  return { stored, item: { kind: role, id, ...call, status: 'done', controls: [] } };
}

/** The stretch of a conversation that is on the page. Each move waits for the one before, and shows all at once. */
export class Timeline {
  /** Whether the reader is at the very end, and so wants to see what comes. */
  isPinned = true;
  /** A new object at each jump. */
  jump: { hit: Hit | undefined } | undefined;
  /** What is missing from the stored copy. */
  problem: string | undefined;
  private shown: Stretch = { live: undefined, first: 0, end: Infinity };
  private live: LiveItems | undefined;
  private stored = new Map<number, Row>();
  private total = 0;
  private moves = Promise.resolve();
  private waiting = 0;
  /** Nothing is read until the first jump says where. */
  private hasBegun = false;

  constructor(
    private readonly read: (from: number, to: number) => Promise<Reading>,
    private readonly onMoved: () => void,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  get isMoving(): boolean {
    return this.waiting > 0;
  }

  get hasEarlier(): boolean {
    return this.shown.first > 0;
  }

  get hasLater(): boolean {
    return this.shown.end !== Infinity;
  }

  /** Whether the latest is off the page, or is left out for the sake of a hit. */
  get isAway(): boolean {
    return this.hasLater || (!this.isMoving && this.shown.live !== this.live);
  }

  rows(): Row[] {
    const { shown } = this;
    const length = this.lengthWith(shown.live);
    if (!this.hasLater && length - shown.first > MAX_HELD) {
      if (this.isPinned) shown.first = length - MAX_HELD;
      else shown.end = shown.first + MAX_HELD;
    }
    const rows: Row[] = [];
    for (let position = shown.first; position < Math.min(shown.end, length); position++) {
      const item = shown.live?.items[position - shown.live.from];
      const row = item ? { item } : this.stored.get(position);
      if (row) rows.push(row);
    }
    return rows;
  }

  /** With no hit, to the latest. */
  jumpTo(hit: Hit | undefined): void {
    this.hasBegun = true;
    this.move(
      () => {
        const live = this.liveBeside(hit);
        if (!hit) return this.latest(live);
        return { live, first: Math.min(hit.index, this.lengthWith(live)) - PAGE / 2, end: hit.index + PAGE / 2 };
      },
      { jump: { hit } },
    );
  }

  earlier(): void {
    this.move(({ live, first, end }) => {
      const limit = first - PAGE + MAX_HELD;
      return { live, first: first - PAGE, end: Math.min(end, this.lengthWith(live)) > limit ? limit : end };
    });
  }

  later(): void {
    this.move((shown) =>
      this.hasLater
        ? { ...shown, first: Math.max(shown.first, shown.end + PAGE - MAX_HELD), end: shown.end + PAGE }
        : shown,
    );
  }

  /** The stored copy has so many messages now. Its last may have changed too: a result came, or a rewind. */
  storedChanged(total: number): void {
    if (!this.hasBegun) this.total = total;
    else if (!this.live || this.shown.live !== this.live) this.renew(Math.min(total, this.total) - PAGE, total);
  }

  /** The runner began anew, or is gone. */
  follow(live: LiveItems | undefined): void {
    this.live = live;
    if (this.hasBegun) this.renew(0);
  }

  private renew(staleFrom: number, total?: number): void {
    this.move(
      (shown) => {
        const live = this.liveBeside(this.jump?.hit);
        const length = this.lengthWith(live);
        const isLost = shown.first >= length || (this.isPinned && length - shown.first > MAX_HELD);
        return isLost ? this.latest(live) : { ...shown, live };
      },
      { staleFrom, total },
    );
  }

  /** A hit has a stored message's number, which says nothing of its place among live items. */
  private liveBeside(hit: Hit | undefined): LiveItems | undefined {
    return hit && this.live && hit.index >= this.live.from ? undefined : this.live;
  }

  private lengthWith(live: LiveItems | undefined): number {
    return live ? live.from + live.items.length : this.total;
  }

  private latest(live: LiveItems | undefined): Stretch {
    return { live, first: this.lengthWith(live) - PAGE, end: Infinity };
  }

  private move(
    plan: (shown: Stretch) => Stretch,
    { jump, staleFrom = Infinity, total }: { jump?: Timeline['jump']; staleFrom?: number; total?: number } = {},
  ): void {
    this.waiting++;
    this.moves = this.moves
      .then(async () => {
        const stored = new Map([...this.stored].filter(([index]) => index < staleFrom));
        const expected = (this.total = total ?? this.total);
        let next = await this.fill(plan(this.shown), stored);
        if (this.total !== expected) next = await this.fill(plan(this.shown), stored);
        this.stored = new Map([...stored].filter(([index]) => index >= next.first && index < next.end));
        this.shown = next;
        if (!jump) return;
        this.jump = jump;
        this.isPinned = !jump.hit;
      })
      .then(
        () => {
          this.waiting--;
          this.onMoved();
        },
        (error: unknown) => {
          this.waiting--;
          // A running agent must be seen, also when what came before cannot be.
          if (this.live && this.shown.live !== this.live)
            this.shown = { live: this.live, first: this.live.from, end: Infinity };
          this.onFailure(error);
        },
      );
  }

  /** Reads what `stored` lacks of the stretch, and returns as much of the stretch as there is. */
  private async fill({ live, first: wanted, end }: Stretch, stored: Map<number, Row>): Promise<Stretch> {
    const first = Math.max(0, wanted);
    let from = first;
    let to = Math.min(end, first + MAX_HELD, live?.from ?? this.total + PAGE);
    while (from < to && stored.has(from)) from++;
    while (from < to && stored.has(to - 1)) to--;
    if (from < to) {
      const { total, problem, messages } = await this.read(from, to);
      this.total = total;
      this.problem = problem;
      for (const message of messages) stored.set(message.index, storedRow(message));
    }
    return { live, first, end: end < this.lengthWith(live) ? end : Infinity };
  }
}
