import * as z from 'zod/mini';
import { driverOf } from '../agents';
import { answererFor, answeringDriver, ask } from '../history/asking';
import { maskCredentials } from '../platform/credentials';
import { errorMessage } from '../platform/failures';
import { plainText, plural } from '../platform/plainText';
import type { Reading } from '../protocol/conversation';
import { usage } from '../protocol/errors';
import type { Session, SessionStatus } from '../protocol/session';
import { shortId } from '../protocol/wording';
import { command, type Context } from './command';
import { flag, optional, parameter, SESSION_HELP, wholeNumber } from './parameters';
import { readSession } from './readSession';
import { requesterEnvironment } from './requester';
import { sessionTable } from './sessionTable';
import { plain, type Style } from './style';
import { messageText } from './transcriptText';

const DEFAULT_TIMEOUT_S = 120;

interface Answer {
  session: Session;
  total: number;
  answer: string;
  /** The answer came from a summary, not from the conversation itself. */
  condensed: boolean;
}

type Report = Reading | Answer | { sessions: SessionStatus[] };

const Range = z.pipe(
  z.string().check(z.regex(/^\d*:\d*$/, 'must be A:B, such as 10:20, 10: or :20')),
  z.transform((range: string) => {
    const [from, to] = range.split(':');
    return { from: Number(from), to: to ? Number(to) : Infinity };
  }),
);

function extentOf({ total, messages }: Reading): string {
  if (total === 0) return 'nothing has been recorded yet';
  if (messages.length === 0)
    return `that range holds none of its ${plural(total, 'message')}, which are numbered from 0`;
  return messages.length === total
    ? plural(total, 'message')
    : `messages ${messages[0]?.index} to ${messages.at(-1)?.index} of ${total}`;
}

function readingText(reading: Reading, style: Style): string {
  const { session, messages, problem } = reading;
  const title = `${style('bold', session.name)} ${style('dim', `(${session.agent}, ${shortId(session.id)})`)}: ${extentOf(reading)}`;
  const head = problem ? `${title}\n${style('yellow', `Incomplete: ${plainText(problem)}`)}` : title;
  return [head, ...messages.map((message) => messageText(message, style))].join('\n\n');
}

/** If no answer can be had, the caller gets the reason and the conversation, and can read it itself. */
async function answerOrReading(
  reading: Reading,
  question: string,
  agent: string,
  timeoutS: number,
  context: Context,
): Promise<Report> {
  const { host, request, abort } = context;
  const timeout = AbortSignal.timeout(Math.max(0, request.startedAt + timeoutS * 1000 - Date.now()));
  try {
    if (reading.messages.length === 0) throw new Error('there is nothing to ask about');
    const { answer, condensed } = await ask({
      question,
      agent,
      pieces: reading.messages.map((message) => `${messageText(message, plain)}\n\n`),
      env: await requesterEnvironment(context),
      settings: host.settings.current,
      abort: AbortSignal.any([abort, timeout]),
    });
    return { session: reading.session, total: reading.total, answer: maskCredentials(answer), condensed };
  } catch (error) {
    const reason = timeout.aborted
      ? `${driverOf(agent)?.title} did not answer within ${timeoutS} s`
      : errorMessage(error);
    context.note(plainText(`vrefer: No answer: ${reason}\nHere is the conversation instead.\n`));
    return reading;
  }
}

export const vrefer = command({
  name: 'vrefer',
  summary: "Print a session's conversation, running or not, or ask a question about it. Nothing is sent to it.",
  parameters: {
    session: optional('[session]', SESSION_HELP),
    last: parameter('--last <n>', 'only the last n messages', z.optional(wholeNumber(1))),
    range: parameter(
      '--range <A:B>',
      'messages from A up to, but not including, B; either may be left out',
      z.optional(Range),
    ),
    tools: flag('--tools', "add each tool call's input and result"),
    ask: optional('--ask <question>', 'have a separate agent with no tools read it, and print only the answer'),
    with: optional('--with <agent>', 'the agent that answers; your own kind by default'),
    timeout: parameter(
      '--timeout <seconds>',
      `how long to wait for the answer (${DEFAULT_TIMEOUT_S})`,
      z.optional(wholeNumber(1, 3600)),
    ),
    list: flag('--list', 'list the sessions instead'),
  },
  examples: [
    'vrefer "fix login" --last 5',
    'vrefer 1a2b3c4d --range 10:20 --tools',
    'vrefer @parent --ask "Which database did we choose, and why?"',
    'vrefer --list',
  ],
  isQuick: (input) => input.ask === undefined,

  async run(input, context): Promise<Report> {
    const { session: reference, last, range, tools, timeout } = input;
    const { host, caller } = context;
    const { catalogue, sessions } = host;
    if (input.list === (reference !== undefined))
      throw usage('name one session, or pass --list to see them. See "vrefer --help".');
    if (input.ask === undefined && (input.with ?? timeout) !== undefined)
      throw usage('--with and --timeout go with --ask.');
    if (reference === undefined) {
      const listed = catalogue.latestFirst(sessions.all().filter(({ deletedAt }) => deletedAt === null));
      return { sessions: listed.map((each) => catalogue.status(each)) };
    }
    if (range && range.from > range.to)
      throw usage(`--range begins at ${range.from}, after its end. Swap the two numbers.`);
    const agent = answeringDriver(input.with ?? answererFor(caller.agent), host.settings.current).name;

    const target = catalogue.resolve(reference, caller);
    const reading = await readSession(host, target, {
      range,
      last,
      tools,
      masked: target.id !== caller.id || input.ask !== undefined,
    });
    return input.ask === undefined
      ? reading
      : answerOrReading(reading, input.ask, agent, timeout ?? DEFAULT_TIMEOUT_S, context);
  },

  text(report, _input, style, caller) {
    if ('sessions' in report) return sessionTable(report.sessions, style, caller.id);
    return 'answer' in report ? plainText(report.answer) : readingText(report, style);
  },
});
