import type { Reading, ShownMessage } from '../extension/protocol/conversation';

const PAGE = 40;
/** However long a conversation is, the page holds no more of it than this. */
const MAX_HELD = 240;

export interface Held {
  messages: ShownMessage[];
  total: number;
  problem?: string;
}

/** The stretch of a conversation that is on the page. Each step waits for the one before it. */
export class MessageWindow {
  private held: Held = { messages: [], total: 0 };
  private steps = Promise.resolve();

  constructor(
    private readonly read: (from: number, to: number) => Promise<Reading>,
    private readonly show: (held: Held, jumpedTo?: number) => void,
  ) {}

  jumpTo(index: number): void {
    this.step(
      () => [index - PAGE, index + PAGE],
      (read) => read,
      index,
    );
  }

  earlier(): void {
    this.step(
      (first) => (first > 0 ? [first - PAGE, first] : undefined),
      (read, held) => [...read, ...held].slice(0, MAX_HELD),
    );
  }

  later(): void {
    this.step(
      (_first, end) => (end < this.held.total ? [end, end + PAGE] : undefined),
      (read, held) => [...held, ...read].slice(-MAX_HELD),
    );
  }

  /** The conversation changed. Its last messages may have too: a result arrives, or a rewind replaces them. */
  refresh(total: number): void {
    const tailOf = (first: number, end: number): number =>
      Math.max(0, Math.min(Math.max(first, end - PAGE), total - 1));
    let from = 0;
    this.step(
      (first, end) => [(from = tailOf(first, Math.min(end, total))), end < this.held.total ? end : end + PAGE],
      (read, held) => [...held.filter(({ index }) => index < from), ...read].slice(-MAX_HELD),
    );
  }

  private step(
    rangeFor: (first: number, end: number) => [number, number] | undefined,
    merge: (read: ShownMessage[], held: ShownMessage[]) => ShownMessage[],
    jumpedTo?: number,
  ): void {
    this.steps = this.steps.then(async () => {
      const { messages } = this.held;
      const first = messages[0]?.index ?? 0;
      const range = rangeFor(first, first + messages.length);
      if (!range) return;
      const { total, problem, messages: read } = await this.read(Math.max(0, range[0]), range[1]);
      this.held = { total, problem, messages: merge(read, messages) };
      this.show(this.held, jumpedTo);
    });
  }
}
