import type { Change } from '../agents/reader';
import { maskCredentials } from '../platform/credentials';
import { oneLine } from '../platform/plainText';
import { withoutReminder } from '../protocol/heading';
import type { Sender } from '../protocol/mail';
import { UNREAD, type Conversation } from './conversations';
import { MAX_MESSAGES, messageId } from './messageIds';
import type { Message, Messages } from './messages';

const MAX_RESULT_BYTES = 256 * 1024;
/** A damaged record's figure would otherwise break every list that shows its conversation. */
const MAX_TOKENS = 1e12;
const NAME_LENGTH = 60;
const INLINE_IMAGE = /data:image\/[\w.+-]{1,30};base64,[\w+/=]{200,}/g;

/** A user message without its heading, if that is truly one of ours. */
export type Attribute = (whole: string) => { text: string; from: Sender } | undefined;

export const nameFrom = (text: string): string =>
  oneLine(maskCredentials(text.trimStart().slice(0, 2000)), NAME_LENGTH);

const withoutImages = (text: string): string =>
  text.includes(';base64,') ? text.replace(INLINE_IMAGE, '[image]') : text;

function storedResult(whole: string): string {
  const text = withoutImages(whole);
  // A UTF-16 unit is at most three bytes.
  if (text.length * 3 <= MAX_RESULT_BYTES || Buffer.byteLength(text) <= MAX_RESULT_BYTES) return text;
  const bytes = Buffer.from(text);
  const head = bytes.toString('utf8', 0, MAX_RESULT_BYTES / 2).replace(/\ufffd$/, '');
  const tail = bytes.toString('utf8', bytes.length - MAX_RESULT_BYTES / 2).replace(/^\ufffd{1,3}/, '');
  return `${head}\n[… the middle of this long result is left out …]\n${tail}`;
}

/**
 * Applies a reader's changes to one conversation, inside the caller's transaction.
 * New messages are held until `finish`, so that a call and its result are written and indexed once.
 */
export class Revision {
  private readonly conversation: Conversation;
  private readonly held: Message[] = [];
  /** Positions, by the agent's names for them. */
  private readonly heldKeys = new Map<string, number>();

  constructor(
    private readonly messages: Messages,
    conversation: Conversation,
    private readonly attribute: Attribute,
  ) {
    this.conversation = { ...conversation };
  }

  apply(change: Change): void {
    const { conversation } = this;
    switch (change.kind) {
      case 'message': {
        const { role } = change;
        const said = role === 'user' ? withoutReminder(change.text) : change.text;
        const signed = role === 'user' ? this.attribute(said) : undefined;
        const text = signed?.text ?? said;
        if (role === 'user') conversation.opening ??= nameFrom(text) || null;
        return this.add(change, { role, tool: null, text: withoutImages(text), result: null, from: signed?.from });
      }
      case 'call': {
        const result = change.result === undefined ? null : storedResult(change.result);
        return this.add(change, { role: 'tool', tool: change.tool, text: withoutImages(change.input), result });
      }
      case 'progress':
        return this.change(this.positionOf(change.key), (call) => ({
          ...call,
          text: withoutImages(change.input ?? '') || call.text,
          result: change.output === undefined ? call.result : storedResult(change.output),
        }));
      case 'result':
        return this.setResult(change.key, storedResult(change.text));
      case 'append':
        return this.change(conversation.count - 1, (last) => ({ ...last, text: last.text + change.text }));
      case 'mark':
        return void this.heldKeys.set(change.key, conversation.count);
      case 'retract':
        return this.truncate(this.positionOf(change.key));
      case 'retractTurns':
        this.writeHeld();
        return this.truncate(this.messages.startOfLastTurns(conversation.number, change.count));
      case 'restart':
        this.truncate(0);
        return void Object.assign(conversation, UNREAD);
      case 'title':
        conversation.title = nameFrom(change.title) || conversation.title;
        return;
      case 'tokens':
        if (Number.isInteger(change.add) && Math.abs(change.add) < MAX_TOKENS)
          conversation.tokens = Math.max(0, conversation.tokens + change.add);
        return;
      case 'skipped':
        conversation.skipped += 1;
        conversation.skippedProblem = change.problem;
    }
  }

  finish(): Conversation {
    this.writeHeld();
    return this.conversation;
  }

  private add(
    { key, time }: { key?: string; time?: number },
    { role, tool, text, result, from }: Omit<Message, 'id' | 'time'>,
  ): void {
    const { conversation } = this;
    if (conversation.count >= MAX_MESSAGES)
      return this.apply({ kind: 'skipped', problem: `it has over ${MAX_MESSAGES} messages` });
    const message = {
      id: messageId(conversation.number, conversation.count++),
      role,
      time: time ?? null,
      tool,
      text,
      result,
      from,
    };
    conversation.lastAt = Math.max(conversation.lastAt, time ?? 0);
    this.held.push(message);
    if (key) this.heldKeys.set(key, conversation.count - 1);
  }

  private positionOf(key: string): number | undefined {
    const { number, count } = this.conversation;
    return this.heldKeys.get(key) ?? (count > this.held.length ? this.messages.positionOfKey(number, key) : undefined);
  }

  private setResult(key: string, result: string): void {
    const position = this.positionOf(key);
    // A call has one result, so its key need never be stored.
    this.heldKeys.delete(key);
    this.change(position, (call) => ({ ...call, result: result || (call.result ?? '') }));
  }

  private change(position: number | undefined, changed: (message: Message) => Message): void {
    if (position === undefined) return;
    const { number, count } = this.conversation;
    const index = position - (count - this.held.length);
    const message = this.held[index] ?? this.messages.at(number, position);
    if (message && index >= 0) this.held[index] = changed(message);
    else if (message) this.messages.replace(changed(message));
  }

  private truncate(position: number | undefined): void {
    if (position === undefined || position >= this.conversation.count) return;
    this.writeHeld();
    this.messages.truncate(this.conversation.number, position);
    this.conversation.count = position;
    if (position === 0) this.conversation.opening = null;
  }

  private writeHeld(): void {
    for (const message of this.held.splice(0)) this.messages.add(message);
    for (const [key, position] of this.heldKeys) this.messages.setKey(this.conversation.number, key, position);
    this.heldKeys.clear();
  }
}
