import type { Socket } from 'node:net';
import { parseJson } from '../platform/json';
import { readLines } from '../platform/lines';
import { Signal } from '../platform/signal';
import { ToRunner, type FromRunner, type Launch, type Size } from '../protocol/runner';
import { RESTORE_TERMINAL } from '../protocol/terminalModes';
import type { TerminalAgent } from './terminalAgent';

const MAX_MESSAGE_LENGTH = 16 * 1024 * 1024;
/** A terminal that is this far behind gets a fresh screen instead of the backlog. */
const MAX_BACKLOG_BYTES = 2 * 1024 * 1024;
const CLEAR_SCREEN = '\x1b[H\x1b[2J\x1b[3J';

const send = (socket: Socket, message: FromRunner): void => void socket.write(`${JSON.stringify(message)}\n`);

/** The servers and terminals that are connected to this runner. */
export class Peers {
  readonly released = new Signal<void>();
  readonly serverLeft = new Signal<void>();
  private readonly servers = new Set<Socket>();
  private readonly terminals = new Map<Socket, { size: Size; behind: boolean }>();

  constructor(
    private readonly agent: TerminalAgent,
    private readonly launch: Launch,
  ) {
    agent.screen.output.subscribe((data) => this.show(data));
    agent.observer.changed.subscribe((snapshot) => {
      for (const socket of this.terminals.keys()) this.sendExit(socket);
      for (const socket of this.servers) send(socket, { type: 'snapshot', snapshot });
    });
  }

  get hasServer(): boolean {
    return this.servers.size > 0;
  }

  accept(socket: Socket): void {
    socket.on('error', () => undefined); // `close` follows
    socket.on('close', () => {
      if (this.terminals.delete(socket)) this.fit();
      if (this.servers.delete(socket)) this.serverLeft.emit();
    });
    const take = (line: string): void => {
      const message = ToRunner.safeParse(parseJson(line)).data;
      if (message) this.take(socket, message);
      else send(socket, { type: 'error', message: 'This runner does not know that message.' });
    };
    readLines(socket, take, MAX_MESSAGE_LENGTH);
  }

  private take(socket: Socket, message: ToRunner): void {
    const { agent } = this;
    switch (message.type) {
      case 'watch':
        this.servers.add(socket);
        return send(socket, { type: 'snapshot', snapshot: agent.observer.snapshot });
      case 'environment':
        return send(socket, { type: 'environment', env: this.launch.env });
      case 'stop':
        return void agent.stop();
      case 'release':
        return agent.exit && this.released.emit();
      case 'input':
        return agent.type(message.data);
      case 'resize': {
        const terminal = this.terminals.get(socket);
        if (terminal) terminal.size = message.size;
        return this.fit();
      }
      case 'attach':
        this.terminals.set(socket, { size: message.size, behind: false });
        this.fit();
        send(socket, { type: 'output', data: agent.screen.snapshot() });
        return this.sendExit(socket);
    }
  }

  private sendExit(socket: Socket): void {
    if (this.agent.exit) send(socket, { type: 'exit', ...this.agent.exit });
  }

  /** A terminal narrower than the pty would be garbled; a wider one is fine. */
  private fit(): void {
    const sizes = [...this.terminals.values()].map(({ size }) => size);
    if (sizes.length === 0) return;
    this.agent.resize({
      cols: Math.min(...sizes.map(({ cols }) => cols)),
      rows: Math.min(...sizes.map(({ rows }) => rows)),
    });
  }

  private show(data: string): void {
    for (const [socket, terminal] of this.terminals) {
      if (terminal.behind) continue;
      send(socket, { type: 'output', data });
      if (socket.writableLength <= MAX_BACKLOG_BYTES) continue;
      terminal.behind = true;
      socket.once('drain', () => {
        terminal.behind = false;
        send(socket, { type: 'output', data: RESTORE_TERMINAL + CLEAR_SCREEN + this.agent.screen.snapshot() });
      });
    }
  }
}
