import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { asObject, asString, parseJson, type JsonObject } from '../../platform/json';
import { readLines } from '../../platform/lines';
import { wholeText, type Delivery } from '../../protocol/mail';
import { Binding } from '../../protocol/runner';
import type { Grants, Route, TerminalLaunch } from '../agent';
import { Calls } from '../chat';
import type { Turns } from '../turns';
import { BRIDGE_VARIABLE, type ToBridge } from './messages';

/** The runner's end of a bridge. An agent loads its plugins again at times, and the latest line then counts. */
class BridgeRoute implements Route {
  readonly canSteer = true;
  private readonly calls = new Calls();
  private line: Socket | undefined;
  private agentPid: unknown;

  constructor(
    private readonly turns: Turns,
    private readonly takesNotes: boolean,
  ) {}

  accept(socket: Socket): void {
    readLines(socket, (text) => this.take(socket, asObject(parseJson(text))));
    socket.on('error', () => undefined); // `close` follows
    socket.on('close', () => {
      if (this.line !== socket) return;
      this.line = undefined;
      this.turns.lost();
    });
  }

  async hand(delivery: Delivery): Promise<void> {
    const { images, steer } = delivery;
    if (!this.line) throw new Error('our plugin in the agent does not answer');
    await this.calls.make((id) => this.send({ type: 'hand', id, text: wholeText(delivery), images, steer }));
  }

  interrupt(): void {
    this.send({ type: 'interrupt' });
  }

  takeNote(id: string, text: string | null): boolean {
    if (!this.takesNotes || !this.line) return false;
    this.send({ type: 'note', id, text });
    return true;
  }

  private send(message: ToBridge): void {
    this.line?.write(`${JSON.stringify(message)}\n`);
  }

  private take(socket: Socket, { event, agentPid, id, kind, ending, problem, ...rest }: JsonObject): void {
    const { turns } = this;
    const [text, conversation] = [asString(rest.text), Binding.safeParse(rest.conversation).data];
    if (event === 'ready' && (this.agentPid ??= agentPid) === agentPid) this.line = socket;
    if (this.line !== socket) return;
    if (event === 'ready') turns.ready(conversation);
    else if (event === 'began') turns.began();
    else if (event === 'prompted') turns.prompted(text ?? '', conversation);
    else if (event === 'asks') turns.asks(String(id), kind === 'question' ? kind : 'permission', text);
    else if (event === 'answered') turns.answered(asString(id));
    else if (event === 'ended')
      turns.ended(ending === 'finished' || ending === 'interrupted' ? ending : 'failed', text);
    else if (event === 'handed') this.calls.settle(id, typeof problem === 'string' ? new Error(problem) : {});
  }
}

/** The task goes over the bridge too, where no agent takes it for an option, a file or a command. */
export async function openBridge(
  { socket }: Grants,
  turns: Turns,
  { takesNotes } = { takesNotes: true },
): Promise<Required<Pick<TerminalLaunch, 'route' | 'env' | 'sendsTask'>>> {
  const route = new BridgeRoute(turns, takesNotes);
  await once(createServer((line) => route.accept(line)).listen(socket), 'listening');
  return { route, env: { [BRIDGE_VARIABLE]: socket }, sendsTask: true };
}

export const BRIDGE_ROUTES = { state: 'our plugin', delivery: 'our plugin' };
