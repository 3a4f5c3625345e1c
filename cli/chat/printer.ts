import { plainText, plural } from '../../extension/platform/plainText';
import type { ChatEvent, ChatItem } from '../../extension/protocol/chat';
import type { ShownMessage } from '../../extension/protocol/conversation';
import type { Sender } from '../../extension/protocol/mail';

const OUTPUT_LINES = 6;
const REPLAYED_ITEMS = 40;

export const styled = (code: 1 | 2 | 31 | 33 | 36, text: string): string =>
  process.env.NO_COLOR ? plainText(text) : `\x1b[${code}m${plainText(text)}\x1b[0m`;

const spoken = (text: string, from: Sender | undefined): string =>
  `\n${styled(36, from ? `${from.name} (${from.agent ?? 'shell'}):` : 'You:')} ${plainText(text)}`;

function lastLines(output: string): string {
  const lines = output.trimEnd().split('\n');
  const hidden = lines.length > OUTPUT_LINES ? [`… ${plural(lines.length - OUTPUT_LINES, 'line')}`] : [];
  return styled(2, [...hidden, ...lines.slice(-OUTPUT_LINES)].map((line) => `  ${line}`).join('\n'));
}

function openingOf(item: ChatItem): string | undefined {
  switch (item.kind) {
    case 'user':
      return spoken(`${'[image] '.repeat(item.images)}${item.text}`, item.from);
    case 'tool':
      return styled(1, `• ${item.title}`);
    case 'shell':
      return styled(1, `$ ${item.command}`);
    case 'aside':
      return styled(36, `ⓘ BTW ${item.question}`);
    case 'notice':
      return styled(item.isProblem ? 31 : 2, item.text);
    default:
      return undefined;
  }
}

/** Prints a chat in whole lines, so that what is being typed can stay below it. */
export class Printer {
  /** With what has come of each item's text, and how much of that is on the screen. */
  private readonly items = new Map<string, { item: ChatItem; printed: number; isOver: boolean }>();

  constructor(private readonly print: (line: string) => void) {}

  takeStored({ role, text, from }: ShownMessage): void {
    this.print(role === 'user' ? spoken(text, from) : role === 'tool' ? styled(1, `• ${text}`) : plainText(text));
  }

  take(event: ChatEvent): void {
    if (event.type === 'reset') for (const item of event.items.slice(-REPLAYED_ITEMS)) this.show(item);
    if (event.type === 'item') this.show(event.item);
    const known = event.type === 'append' && this.items.get(event.id)?.item;
    if (known) this.show({ ...known, text: known.text + event.text });
  }

  /** The latest that can be stopped by itself. */
  get runningShell(): string | undefined {
    return [...this.items.values()].findLast(({ item, isOver }) => item.kind === 'shell' && !isOver)?.item.id;
  }

  private show(item: ChatItem): void {
    const entry = this.items.get(item.id) ?? { item, printed: 0, isOver: false };
    const opening = !this.items.has(item.id) && openingOf(item);
    if (opening) this.print(opening);
    this.items.set(item.id, entry);
    if (entry.isOver || !('status' in item)) return;
    Object.assign(entry, { item, isOver: item.status !== 'running' });
    if (item.kind === 'tool') return entry.isOver && item.text ? this.print(lastLines(item.text)) : undefined;
    const end = entry.isOver ? item.text.length : item.text.lastIndexOf('\n') + 1;
    const text = item.text.slice(entry.printed, end).replace(/\n$/, '');
    if (end > entry.printed) this.print(item.kind === 'reasoning' ? styled(2, text) : plainText(text));
    entry.printed = end;
    if (item.kind === 'shell' && item.exitCode) this.print(styled(31, `Exit code ${item.exitCode}`));
  }
}
