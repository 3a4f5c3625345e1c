import { oneLine } from '../../extension/platform/plainText';
import type { ChatEvent, ChatItem, ChatState } from '../../extension/protocol/chat';
import type { Reading } from '../../extension/protocol/conversation';
import type { QueuedMessage } from '../../extension/protocol/mail';
import type { Activity, SessionStatus } from '../../extension/protocol/session';
import { readTypedLine } from '../../extension/protocol/typedLine';
import type { Opening, Submission, ToConversation } from '../../extension/protocol/webview';
import { editor } from '../host';
import { LiveItems } from './liveItems';
import { ask, problems, settle, showProblem } from './requests';
import { Timeline } from './timeline';

const MAX_SPOKEN_LENGTH = 1500;
const MAX_ANNOUNCEMENTS = 5;

/** What a screen reader says of an item, once: never a token at a time. */
function spoken(item: ChatItem | undefined): string | undefined {
  if (item?.kind === 'notice') return item.text;
  if (item?.kind === 'user') return item.from && `${item.from.name} says: ${item.text}`;
  if (!item || item.status === 'running' || item.kind === 'reasoning') return undefined;
  if (item.kind === 'shell') return `${item.command}: ${item.status}`;
  if (item.kind === 'tool') return item.status === 'failed' ? `Failed: ${item.title}` : undefined;
  return item.text;
}

/** All that the page knows. Messages change it at once; `onChange` draws it when a frame is due. */
export class PageModel {
  readonly timeline: Timeline;
  about: { session: SessionStatus; agentTitle: string } | undefined;
  /** Only while a runner is linked. */
  state: ChatState | undefined;
  /** The draft that the server had. */
  draft: string | undefined;
  problem: string | undefined;
  announcements: { key: number; text: string }[] = [];
  private readAhead: Opening['stored'] | undefined;
  private live: LiveItems | undefined;
  private liveActivity: Activity | undefined;
  private queued: QueuedMessage[] = [];
  private sending: QueuedMessage[] = [];

  constructor(private readonly onChange: () => void) {
    this.timeline = new Timeline((from, to) => this.read(from, to), onChange, showProblem);
    problems.subscribe((problem) => {
      this.problem = problem;
      onChange();
    });
  }

  /** The runner's word comes sooner than the server's. */
  get activity(): Activity | undefined {
    return this.liveActivity ?? (this.about?.session.live ? this.about.session : undefined);
  }

  get queue(): QueuedMessage[] {
    const unlisted = this.sending.filter(({ id }) => !this.queued.some((each) => each.id === id));
    return [...this.queued, ...unlisted].filter(({ id, state }) => state !== 'handing' || !this.live?.get(id));
  }

  open({ session, agentTitle, hit, stored }: Opening): void {
    this.readAhead = stored;
    this.take({ type: 'session', session, agentTitle });
    this.take({ type: 'reveal', hit });
  }

  async submit(submission: Submission): Promise<void> {
    const { id, text, images, steer } = submission;
    if (readTypedLine(text).type === 'message')
      this.sending.push({ id, text, images: images.length, steer, state: 'handing' });
    problems.emit(undefined);
    this.timeline.jumpTo(undefined);
    try {
      await ask({ type: 'submit', submission });
    } finally {
      this.sending = this.sending.filter((each) => each.id !== id);
      this.onChange();
    }
  }

  take(message: ToConversation): void {
    switch (message.type) {
      case 'reply':
      case 'refusal':
        return settle(message);
      case 'reveal':
        return this.timeline.jumpTo(message.hit);
      case 'session':
        if (!this.about) editor.setState({ session: message.session.id });
        this.about = message;
        this.timeline.storedChanged(message.session.messages);
        break;
      case 'chat':
        for (const event of message.events) this.apply(event);
        break;
      case 'activity':
        this.liveActivity = message.activity;
        break;
      case 'unlinked':
        this.live = this.liveActivity = this.state = undefined;
        this.timeline.follow(undefined);
        break;
      case 'queue':
        this.queued = message.messages;
        break;
      case 'draft':
        this.draft = message.text;
        break;
      case 'problem':
        this.problem = message.message;
    }
    this.onChange();
  }

  private async read(from: number, to: number): Promise<Reading> {
    const ahead = this.readAhead;
    this.readAhead = undefined;
    return ahead && ahead.from <= from && to <= ahead.to ? ahead.reading : ask({ type: 'read', from, to });
  }

  private apply(event: ChatEvent): void {
    if (event.type === 'append') return this.live?.append(event.id, event.text);
    if (event.type === 'item') {
      if (!spoken(this.live?.get(event.item.id))) this.announce(spoken(event.item));
      return this.live?.put(event.item);
    }
    const [card] = event.state.cards;
    if (card && card.id !== this.state?.cards[0]?.id)
      this.announce(`${card.title}. It waits for your answer, just before the message box.`);
    this.state = event.state;
    if (event.type === 'reset') this.timeline.follow((this.live = new LiveItems(event.from, event.items)));
  }

  private announce(text: string | undefined): void {
    if (!text) return;
    const key = (this.announcements.at(-1)?.key ?? 0) + 1;
    const said = { key, text: oneLine(text, MAX_SPOKEN_LENGTH) };
    this.announcements = [...this.announcements, said].slice(-MAX_ANNOUNCEMENTS);
  }
}
