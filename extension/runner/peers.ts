import type { Socket } from 'node:net';
import { parseJson } from '../platform/json';
import { readLines } from '../platform/lines';
import { Signal } from '../platform/signal';
import { ToRunner, type FromRunner, type Launch, type Size } from '../protocol/runner';
import { focusIn, RESTORE_TERMINAL } from '../protocol/terminalModes';
import type { ChatAgent } from './chatAgent';
import type { TerminalAgent } from './terminalAgent';

const MAX_MESSAGE_LENGTH = 16 * 1024 * 1024;
/** A view that is this far behind gets the whole picture afresh instead of the backlog. */
const MAX_BACKLOG_BYTES = 2 * 1024 * 1024;
const CLEAR_SCREEN = '\x1b[H\x1b[2J\x1b[3J';

const send = (socket: Socket, message: FromRunner): void => void socket.write(`${JSON.stringify(message)}\n`);

/** The servers, and the terminals or chats, that are connected to this runner. */
export class Peers {
  readonly released = new Signal<void>();
  readonly serverLeft = new Signal<void>();
  private readonly servers = new Set<Socket>();
  private readonly views = new Map<Socket, { size?: Size; behind: boolean; hasFocus?: boolean }>();
  private readonly terminal: TerminalAgent | undefined;
  private readonly chat: ChatAgent | undefined;
  private isSnapshotDue = false;

  constructor(
    private readonly agent: TerminalAgent | ChatAgent,
    private readonly launch: Launch,
  ) {
    if ('screen' in agent) this.terminal = agent;
    else this.chat = agent;
    this.terminal?.screen.output.subscribe((data) => this.show({ type: 'output', data }));
    this.chat?.log.events.subscribe((event) => this.show({ type: 'chat', event }));
    agent.reporter.changed.subscribe(({ before, after }) => {
      const isNewState = after.turn !== before.turn || after.reason !== before.reason;
      if (isNewState) for (const socket of this.views.keys()) this.sendActivity(socket);
      // A server hears of every state. Other changes come in bursts, for which one snapshot will do.
      if (!isNewState && !this.isSnapshotDue) queueMicrotask(() => this.isSnapshotDue && this.sendSnapshots());
      this.isSnapshotDue = true;
      if (isNewState) this.sendSnapshots();
    });
  }

  get hasServer(): boolean {
    return this.servers.size > 0;
  }

  accept(socket: Socket): void {
    socket.on('error', () => undefined); // `close` follows
    socket.on('close', () => {
      if (this.views.delete(socket)) this.takeViews();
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
    const { agent, terminal, chat } = this;
    const { snapshot } = agent.reporter;
    const view = this.views.get(socket);
    switch (message.type) {
      case 'watch':
        this.servers.add(socket);
        return send(socket, { type: 'snapshot', snapshot });
      case 'environment':
        return send(socket, { type: 'environment', env: this.launch.env });
      case 'stop':
        return void agent.stop();
      case 'interrupt':
        return agent.interrupt();
      case 'release':
        return agent.exit && this.released.emit();
      case 'deliver':
        return agent.offer(message.delivery) ? undefined : send(socket, { type: 'returned', id: message.delivery.id });
      case 'forget':
        return agent.courier.forget(message.id);
      case 'note':
        return agent.setNote(message.id, message.text);
      case 'stored':
        return message.changedAt === snapshot.changedAt ? chat?.log.trimTo(message.count) : undefined;
      case 'act':
        return chat?.act(message.action);
      case 'input':
        terminal?.type(message.data);
        if (view) view.hasFocus = focusIn(message.data) ?? view.hasFocus;
        return this.takeViews();
      case 'resize':
        if (view) view.size = message.size;
        return this.takeViews();
      case 'attach':
      case 'follow':
        this.views.set(socket, { size: 'size' in message ? message.size : undefined, behind: false });
        this.takeViews();
        this.sendWhole(socket, '');
        return this.sendActivity(socket);
    }
  }

  private sendSnapshots(): void {
    this.isSnapshotDue = false;
    for (const socket of this.servers) send(socket, { type: 'snapshot', snapshot: this.agent.reporter.snapshot });
  }

  private sendActivity(socket: Socket): void {
    const { exit, reporter } = this.agent;
    const { turn, reason, detail } = reporter.snapshot;
    send(socket, { type: 'activity', activity: { turn, reason, detail } });
    if (exit) send(socket, { type: 'exit', ...exit });
  }

  private sendWhole(socket: Socket, clearing: string): void {
    if (this.terminal) send(socket, { type: 'output', data: clearing + this.terminal.screen.snapshot() });
    if (this.chat) send(socket, { type: 'chat', event: this.chat.log.whole });
  }

  private takeViews(): void {
    const views = [...this.views.values()];
    const sizes = views.flatMap(({ size }) => size ?? []);
    this.agent.setUse('view', views.length > 0);
    this.agent.reporter.update({ isWatched: views.some(({ hasFocus }) => hasFocus) });
    if (sizes.length === 0) return;
    // A terminal narrower than the pty would be garbled; a wider one is fine.
    this.terminal?.resize({
      cols: Math.min(...sizes.map(({ cols }) => cols)),
      rows: Math.min(...sizes.map(({ rows }) => rows)),
    });
  }

  private show(message: FromRunner): void {
    for (const [socket, view] of this.views) {
      if (view.behind) continue;
      send(socket, message);
      if (socket.writableLength <= MAX_BACKLOG_BYTES) continue;
      view.behind = true;
      socket.once('drain', () => {
        view.behind = false;
        this.sendWhole(socket, RESTORE_TERMINAL + CLEAR_SCREEN);
      });
    }
  }
}
