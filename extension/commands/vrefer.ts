import * as z from 'zod/mini';
import { readingProblem } from '../conversations/conversations';
import { readMessages } from '../conversations/reading';
import { plainText, plural } from '../platform/plainText';
import type { ShownMessage } from '../protocol/conversation';
import { notAnAgent, unreadable, usage } from '../protocol/errors';
import type { Session, SessionStatus } from '../protocol/session';
import { shortId } from '../protocol/wording';
import { command } from './command';
import { flag, optional, parameter, SESSION_HELP, wholeNumber } from './parameters';
import { sessionTable } from './sessionTable';
import type { Style } from './style';

interface Reading {
  session: Session;
  total: number;
  messages: ShownMessage[];
  /** What is missing from our copy, and why. */
  problem?: string;
}

type Report = Reading | { sessions: SessionStatus[] };

const Range = z.pipe(
  z.string().check(z.regex(/^\d*:\d*$/, 'must be A:B, such as 10:20, 10: or :20')),
  z.transform((range: string) => {
    const [from, to] = range.split(':');
    return { from: Number(from), to: to ? Number(to) : Infinity };
  }),
);

const indented = (text: string): string => plainText(text).trimEnd().replace(/^/gm, '    ');

function messageText({ index, role, text, input, result }: ShownMessage, style: Style): string {
  if (role !== 'tool')
    return `\n${style(role === 'user' ? 'cyan' : 'green', `[${index}] ${role}`)}\n${plainText(text).trimEnd()}`;
  const line = `\n${style('dim', `[${index}] tool`)} ${text}`;
  if (input === undefined) return line;
  return `${line}\n${style('dim', '  input:')}\n${indented(input)}\n${style('dim', '  result:')}\n${indented(result ?? '(none recorded)')}`;
}

function readingText({ session, total, messages, problem }: Reading, style: Style): string {
  const [first, last] = [messages[0]?.index, messages.at(-1)?.index];
  const extent =
    total === 0
      ? 'nothing has been recorded yet'
      : messages.length === total
        ? plural(total, 'message')
        : first === undefined
          ? `that range holds none of its ${plural(total, 'message')}, which are numbered from 0`
          : `messages ${first} to ${last} of ${total}`;
  return [
    `${style('bold', session.name)} ${style('dim', `(${session.agent}, ${shortId(session.id)})`)}: ${extent}`,
    ...(problem ? [style('yellow', `Incomplete: ${plainText(problem)}`)] : []),
    ...messages.map((message) => messageText(message, style)),
  ].join('\n');
}

export const vrefer = command({
  name: 'vrefer',
  summary: "Print a session's conversation, running or not. Nothing is sent to it.",
  parameters: {
    session: optional('[session]', SESSION_HELP),
    last: parameter('--last <n>', 'only the last n messages', z.optional(wholeNumber(1))),
    range: parameter(
      '--range <A:B>',
      'messages from A up to, but not including, B; either may be left out',
      z.optional(Range),
    ),
    tools: flag('--tools', "add each tool call's input and result"),
    list: flag('--list', 'list the sessions instead'),
  },
  examples: ['vrefer "fix login" --last 5', 'vrefer 1a2b3c4d --range 10:20 --tools', 'vrefer @parent', 'vrefer --list'],
  isQuick: () => true,

  async run({ session: reference, last, range, tools, list }, { host, caller }): Promise<Report> {
    const { catalogue, sessions } = host;
    if (list === (reference !== undefined))
      throw usage('name one session, or pass --list to see them. See "vrefer --help".');
    if (reference === undefined) {
      const listed = catalogue.latestFirst(sessions.all().filter(({ deletedAt }) => deletedAt === null));
      return { sessions: listed.map((each) => catalogue.status(each)) };
    }
    if (range && range.from > range.to)
      throw usage(`--range begins at ${range.from}, after its end. Swap the two numbers.`);

    const target = catalogue.resolve(reference, caller);
    if (target.agent === null) throw notAnAgent(catalogue.nameOf(target));
    if (target.conversation !== null) await host.indexer.sync(target.conversation);
    const session = catalogue.describe(target);
    const conversation = catalogue.conversationOf(target);
    if (!conversation) return { session, total: 0, messages: [] };
    const problem = readingProblem(conversation);
    if (problem && conversation.count === 0) throw unreadable(session.name, problem);

    const to = Math.min(range?.to ?? Infinity, conversation.count);
    const from = Math.max(range?.from ?? 0, to - (last ?? to));
    const messages = await readMessages(host.messages, conversation.number, {
      from,
      to,
      tools,
      masked: target.id !== caller.id,
    });
    return { session, total: conversation.count, messages, problem };
  },

  text: (report, _input, style, caller) =>
    'sessions' in report ? sessionTable(report.sessions, style, caller.id) : readingText(report, style),
});
