import { randomUUID } from 'node:crypto';
import { errorMessage } from '../../extension/platform/failures';
import { oneLine } from '../../extension/platform/plainText';
import { call } from '../../extension/protocol/call';
import type { Card, ChatAction } from '../../extension/protocol/chat';
import type { FromRunner } from '../../extension/protocol/runner';
import { linkToRunner } from '../../extension/protocol/runnerLink';
import type { SessionStatus } from '../../extension/protocol/session';
import { readTypedLine } from '../../extension/protocol/typedLine';
import { Parting } from '../attach';
import { TerminalNotifier } from '../notify';
import { connectTo, origin } from '../origin';
import { CardDialog } from './cardDialog';
import { LineInput } from './lineInput';
import { Printer, styled } from './printer';

const EARLIER_MESSAGES = 10;
const KEYS =
  'Enter sends or queues, Alt+Enter steers, Esc stops, Ctrl+\\ detaches. /btw, ! and !! work as in the panel.';
const ELSEWHERE = {
  'new-session': 'Detach, and run "vela new --view chat".',
  resume: 'Detach, and run "vela continue <session>".',
  sessions: 'Type !!vstat to list them.',
};

/** Mirrors a chat in this terminal until the agent exits or the user detaches. Returns the exit code. */
export async function attachChat(session: SessionStatus, socket: string): Promise<number> {
  const server = connectTo();
  const notifier = new TerminalNotifier(session.name);
  const printer = new Printer((line) => input.print(line));
  const fail = (error: unknown): void => input.print(styled(31, errorMessage(error)));
  const act = (action: ChatAction): void => link.send({ type: 'act', action });
  let turn = session.turn;
  let dialog: CardDialog | undefined;
  /** A line that was begun before a card came is not its answer. */
  let isLineOlder = false;
  let showing = Promise.resolve();
  let sending = Promise.resolve();

  function showCard(card: Card | undefined): void {
    if (card?.id === dialog?.card.id) return;
    dialog = card && new CardDialog(card);
    isLineOlder = input.isTyping;
    if (dialog) input.print(dialog.text);
  }

  async function show(message: FromRunner, isFirst: boolean): Promise<void> {
    if (message.type === 'exit') return parting.exited(message);
    if (message.type === 'activity') {
      turn = message.activity.turn;
      process.stdout.write(notifier.codesFor(message.activity));
    }
    if (message.type !== 'chat') return;
    const { event } = message;
    if (isFirst && event.type === 'reset' && event.from > 0) {
      const range = { from: Math.max(0, event.from - EARLIER_MESSAGES), to: event.from };
      const { messages } = await call(server, 'sessions.read', { session: session.id, ...range });
      for (const stored of messages) printer.takeStored(stored);
    }
    printer.take(event);
    if ('state' in event) showCard(event.state.cards[0]);
  }

  async function send(text: string, steer: boolean): Promise<void> {
    if (turn === 'asking' || (turn === 'working' && !steer)) input.print(styled(2, `Queued: ${oneLine(text, 60)}`));
    await call(server, 'mail.send', {
      id: `msg-${randomUUID()}`,
      origin: origin(),
      session: session.id,
      text,
      images: [],
      steer,
    });
  }

  function takeLine(text: string, steer: boolean): void {
    const answer = isLineOlder ? undefined : dialog?.take(text);
    isLineOlder = false;
    if (answer === 'more') return input.print(dialog?.text ?? '');
    if (answer) return act({ type: 'answer', answer });
    const typed = readTypedLine(text);
    if (typed.type === 'aside' || typed.type === 'shell') act(typed);
    else if (typed.type === 'message') sending = sending.then(() => send(text, steer)).catch(fail);
    else input.print(styled(2, typed.type === 'incomplete' ? typed.hint : ELSEWHERE[typed.type]));
  }

  function interrupt(): void {
    const item = printer.runningShell;
    if (item) act({ type: 'control', item, control: 'stop' });
    else if (turn === 'working' || turn === 'asking') act({ type: 'interrupt' });
    else input.print(styled(2, KEYS));
  }

  let received = 0;
  const link = await linkToRunner(server.paths, socket, (message) => {
    const isFirst = received++ === 0;
    showing = showing.then(() => show(message, isFirst)).catch(fail);
  });
  const parting = new Parting(session, link);
  const input = new LineInput({
    line: takeLine,
    interrupt,
    emptied: () => (isLineOlder = false),
    close: () => parting.detach(),
  });
  process.stdin.on('data', (bytes: Buffer) => {
    const focus = notifier.takeInput(bytes.toString());
    if (focus !== undefined) link.send({ type: 'input', data: bytes.toString() });
  });
  input.print(`Attached to ${session.name}.\n${styled(2, KEYS)}`);
  link.send({ type: 'follow' });

  await link.closed;
  await Promise.all([showing, sending]);
  const { code, farewell } = parting;
  input.close();
  input.print(farewell);
  return code;
}
