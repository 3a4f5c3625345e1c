import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import { Need, type Context } from './command';
import { parameter, wholeNumber } from './parameters';

const MessageId = z.string().check(z.regex(/^msg-[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i, 'must be msg- and a UUID'));

export const messageId = parameter(
  '--message-id <msg-UUID>',
  'the same id and text are never delivered twice',
  z.optional(MessageId),
);

export const round = parameter(
  '--round <n>',
  'the round that it is meant for; any other is refused',
  z.optional(wholeNumber(1)),
);

/** With none given it is the same for every retry of one command, so that a change of server cannot double the message. */
export function messageIdOf(given: string | undefined, { caller, request }: Context): string {
  const hex = createHash('sha256').update(`${caller.id} ${request.id}`).digest('hex');
  return given?.toLowerCase() ?? `msg-${hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5')}`;
}

/** The words, or else stdin. */
export function textOf(words: string[], { request }: Pick<Context, 'request'>): string {
  const text = words.length > 0 && words.join() !== '-' ? words.join(' ') : request.stdin;
  if (text === undefined) throw new Need({ type: 'need-stdin' });
  return text;
}
