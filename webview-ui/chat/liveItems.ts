import type { ChatItem } from '../../extension/protocol/chat';

/** What a runner has that comes after the stored messages before `from`. An item that changes becomes a new object. */
export class LiveItems {
  readonly items: ChatItem[] = [];
  private readonly positions = new Map<string, number>();

  constructor(
    readonly from: number,
    items: ChatItem[],
  ) {
    for (const item of items) this.put(item);
  }

  get(id: string): ChatItem | undefined {
    return this.items[this.positions.get(id) ?? -1];
  }

  put(item: ChatItem): void {
    const position = this.positions.get(item.id) ?? this.items.length;
    this.positions.set(item.id, position);
    this.items[position] = item;
  }

  append(id: string, text: string): void {
    const item = this.get(id);
    if (item) this.put({ ...item, text: item.text + text });
  }
}
