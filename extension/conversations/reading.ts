import { setImmediate as nextTurn } from 'node:timers/promises';
import { maskCredentials } from '../platform/credentials';
import { withoutEscapes } from '../platform/plainText';
import { tooMuchText } from '../protocol/errors';
import type { ShownMessage } from '../protocol/conversation';
import { CALL_LINE_LENGTH, callLine } from '../protocol/wording';
import { positionOf } from './messageIds';
import type { Message, Messages } from './messages';

const PAGE = 200;
/** Well below the longest string that JavaScript can hold, even after escaping. */
const MAX_LENGTH = 100_000_000;

export interface ReadingOptions {
  from: number;
  to: number;
  /** Adds each tool call's input and result. */
  tools: boolean;
  masked: boolean;
}

function shown({ id, role, time, tool, text, result, from }: Message, { tools, masked }: ReadingOptions): ShownMessage {
  const clean = (raw: string): string => (masked ? maskCredentials(withoutEscapes(raw)) : withoutEscapes(raw));
  const common = { index: positionOf(id), role, ...(time !== null && { time: new Date(time).toISOString() }) };
  if (tool === null) return { ...common, text: clean(text), ...(from && { from }) };
  const line = callLine(tool, clean(text.trimStart().slice(0, CALL_LINE_LENGTH * 20)));
  return {
    ...common,
    text: line,
    ...(tools && { input: clean(text), result: result === null ? null : clean(result) }),
  };
}

/** Messages ready to be shown. It reads a page at a time, so that a long conversation holds up nobody else. */
export async function readMessages(
  messages: Messages,
  conversation: number,
  options: ReadingOptions,
): Promise<ShownMessage[]> {
  const read: ShownMessage[] = [];
  let length = 0;
  for (let from = options.from; from < options.to; from += PAGE) {
    if (from > options.from) await nextTurn();
    for (const stored of messages.slice(conversation, from, Math.min(from + PAGE, options.to))) {
      const message = shown(stored, options);
      length += message.text.length + (message.input?.length ?? 0) + (message.result?.length ?? 0);
      if (length > MAX_LENGTH) throw tooMuchText(MAX_LENGTH, message.index);
      read.push(message);
    }
  }
  return read;
}
