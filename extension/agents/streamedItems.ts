import type { ChatItem } from '../protocol/chat';
import { callLine } from '../protocol/wording';
import type { ChatScreen } from './chat';

type Tool = Extract<ChatItem, { kind: 'tool' }>;

/** Chat items for an agent whose pieces of text carry no ids: a piece goes on the last, until something else comes between. */
export class StreamedItems {
  private open: { id: string; kind: 'assistant' | 'reasoning' } | undefined;
  private count = 0;

  constructor(private readonly screen: ChatScreen) {}

  write(kind: 'assistant' | 'reasoning', text: string): void {
    if (this.open?.kind === kind && this.screen.get(this.open.id)) return this.screen.append(this.open.id, text);
    if (!text) return;
    this.close();
    this.open = { id: `said-${++this.count}`, kind };
    this.screen.put({ ...this.open, text, status: 'running' });
  }

  close(): void {
    const item = this.screen.get(this.open?.id ?? '');
    this.open = undefined;
    if (item?.kind === 'assistant' || item?.kind === 'reasoning') this.screen.put({ ...item, status: 'done' });
  }

  /** Adds the call, or changes what is given of it. */
  tool(
    id: string,
    { name, input, text, status }: Partial<Pick<Tool, 'input' | 'text' | 'status'>> & { name?: string },
  ): void {
    const found = this.screen.get(id);
    const earlier = found?.kind === 'tool' ? found : undefined;
    if (!earlier) this.close();
    const tool = earlier?.title.split(':')[0] ?? name ?? 'tool';
    const shown = input || (earlier?.input ?? '');
    this.screen.put({
      ...{ id, kind: 'tool', title: callLine(tool, shown), input: shown, controls: [] },
      text: text ?? earlier?.text ?? '',
      status: status ?? earlier?.status ?? 'running',
    });
  }
}
