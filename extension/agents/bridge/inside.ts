import { connect } from 'node:net';
import { errorMessage } from '../../platform/failures';
import { readLines } from '../../platform/lines';
import { reminderLine } from '../../protocol/heading';
import { BRIDGE_VARIABLE, type FromBridge, type Handing, type ToBridge } from './messages';

interface Controls {
  hand(message: Handing): unknown;
  interrupt(): unknown;
}

export interface Link {
  send: (message: FromBridge) => void;
  close: () => void;
  /** What the model is to be reminded of, once. */
  takeReminder: () => string | undefined;
}

/** A bridge's end of the line. It does nothing outside our sessions, and nothing in it can fail the agent. */
export function linkToRunner(controls: Controls): Link | undefined {
  const path = process.env[BRIDGE_VARIABLE];
  if (!path) return undefined;
  const socket = connect(path).on('error', () => undefined);
  const send: Link['send'] = (message) => void socket.write(`${JSON.stringify(message)}\n`);
  const notes = new Map<string, string>();
  function takeReminder(): string | undefined {
    const texts = [...notes.values()];
    notes.clear();
    return texts.length > 0 ? `<system-reminder>\n${reminderLine(texts)}\n</system-reminder>` : undefined;
  }
  async function take(message: ToBridge): Promise<void> {
    if (message.type === 'note')
      return void (message.text === null ? notes.delete(message.id) : notes.set(message.id, message.text));
    if (message.type === 'interrupt') return void (await controls.interrupt());
    const problem = await Promise.resolve(message)
      .then((handing) => controls.hand(handing))
      .then(() => undefined, errorMessage);
    send({ event: 'handed', id: message.id, problem });
  }
  // Only our own runner writes here.
  readLines(socket, (line) => void take(JSON.parse(line) as ToBridge).catch(() => undefined));
  socket.unref();
  return { send, takeReminder, close: () => socket.end() };
}
