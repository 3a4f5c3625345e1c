import type { ChatScreen } from '../agents/chat';
import { Signal } from '../platform/signal';
import type { Card, CardAnswer, ChatEvent, ChatItem, ChatState } from '../protocol/chat';

/** Of one command's output. The transcript keeps more. */
export const MAX_OUTPUT_LENGTH = 64_000;
/** Past either, the items give way to our stored copy at the next pause. */
const MAX_ITEMS = 400;
const MAX_LENGTH = 2_000_000;
const LEFT_OUT = '\n[… the middle of this long output is left out …]\n';

const NO_PICKER = { current: null, options: [] };
const isOutput = ({ kind }: ChatItem): boolean => kind === 'tool' || kind === 'shell';
const isRunning = (item: ChatItem): item is ChatItem & { status: 'running' } =>
  'status' in item && item.status === 'running';

/** It shortens by a good deal, so that output which goes on is not cut again at each piece. */
const shortened = (text: string): string =>
  text.slice(0, MAX_OUTPUT_LENGTH / 4) + LEFT_OUT + text.slice(-MAX_OUTPUT_LENGTH / 2);

/** What has been said in a chat since its stored messages. Any view that attaches gets all of it. */
export class ChatLog implements ChatScreen {
  readonly events = new Signal<ChatEvent>();
  state: ChatState = {
    ...{ model: NO_PICKER, effort: NO_PICKER, permissionMode: NO_PICKER },
    ...{ cards: [], context: null, commands: [] },
  };
  private readonly items = new Map<string, ChatItem>();
  private readonly answerers = new Map<string, (answer: CardAnswer) => void>();
  private count = 0;

  constructor(private from: number) {}

  get whole(): ChatEvent {
    return { type: 'reset', from: this.from, items: [...this.items.values()], state: this.state };
  }

  /** What the agent said last since it was spoken to. */
  get reply(): string {
    const last = [...this.items.values()].findLast(({ kind }) => kind === 'assistant' || kind === 'user');
    return last?.kind === 'assistant' ? last.text : '';
  }

  newId(): string {
    return `own-${++this.count}`;
  }

  get(id: string): ChatItem | undefined {
    return this.items.get(id);
  }

  put(whole: ChatItem): void {
    const item =
      isOutput(whole) && whole.text.length > MAX_OUTPUT_LENGTH ? { ...whole, text: shortened(whole.text) } : whole;
    this.items.set(item.id, item);
    this.events.emit({ type: 'item', item });
  }

  append(id: string, text: string): void {
    const item = this.items.get(id);
    if (!item || !text) return;
    const longer = { ...item, text: item.text + text };
    if (isOutput(item) && longer.text.length > MAX_OUTPUT_LENGTH) return this.put(longer);
    this.items.set(id, longer);
    this.events.emit({ type: 'append', id, text });
  }

  notice(text: string, isProblem = false): void {
    this.put({ id: this.newId(), kind: 'notice', text, isProblem });
  }

  setState(changes: Partial<ChatState>): void {
    this.state = { ...this.state, ...changes };
    this.events.emit({ type: 'state', state: this.state });
  }

  ask(card: Card, onAnswer: (answer: CardAnswer) => void): void {
    this.answerers.set(card.id, onAnswer);
    this.setState({ cards: [...this.state.cards.filter(({ id }) => id !== card.id), card] });
  }

  withdraw(cardId: string): void {
    if (this.answerers.delete(cardId)) this.setState({ cards: this.state.cards.filter(({ id }) => id !== cardId) });
  }

  /** Two views may answer one card, and only the first counts. */
  answer(answer: CardAnswer): void {
    const card = this.state.cards.find(({ id }) => id === answer.card);
    if (!card?.choices.some(({ id }) => id === answer.choice)) return;
    this.answerers.get(card.id)?.(answer);
    this.withdraw(card.id);
  }

  /** An agent says nothing more of what an interrupt or an error has cut short. */
  closeTurn(): void {
    for (const item of [...this.items.values()].filter(isRunning)) {
      if (item.kind === 'assistant' || item.kind === 'reasoning') this.put({ ...item, status: 'done' });
      if (item.kind === 'tool' && item.controls.length === 0) this.put({ ...item, status: 'failed' });
    }
  }

  /** The store holds the conversation in so many messages. */
  trimTo(count: number): void {
    const items = [...this.items.values()];
    const length = items.reduce(
      (total, item) => total + item.text.length + ('input' in item ? item.input.length : 0),
      0,
    );
    if (items.length > MAX_ITEMS || length > MAX_LENGTH) this.restart(count);
  }

  /** What still runs stays, since this is the only place to stop it. */
  restart(from: number): void {
    this.from = from;
    for (const item of this.items.values())
      if (!isRunning(item) && !('controls' in item && item.controls.length > 0)) this.items.delete(item.id);
    this.events.emit(this.whole);
  }
}
