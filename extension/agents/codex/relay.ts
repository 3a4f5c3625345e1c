import { once } from 'node:events';
import { createServer } from 'node:http';
import { WebSocketServer, type WebSocket } from 'ws';
import { asObject, asString, parseJson, type JsonObject } from '../../platform/json';
import { keepTail, readLines } from '../../platform/lines';
import { Signal } from '../../platform/signal';
import type { Delivery } from '../../protocol/mail';
import type { Choices, Grants, Route } from '../agent';
import { Rpc, spawnAppServer } from './appServer';
import { RunningCommands } from './commands';
import { turnParams } from './turnInput';

const THREAD_WAIT_MS = 15_000;
const OPENS_THREAD: unknown[] = ['thread/start', 'thread/resume', 'thread/fork'];

/**
 * Stands between Codex's terminal UI and its app-server. So it knows which thread is on the screen, also after
 * `/new` or `/resume`, and a turn that it starts there leaves the draft and any dialog alone.
 */
export class Relay implements Route {
  readonly canSteer = true;
  private readonly changed = new Signal<void>();
  /** For each connection, its unanswered requests for a thread. */
  private readonly openings = new Set<Set<unknown>>();
  private shown: { threadId: string; rpc: Rpc } | undefined;

  constructor(
    private readonly choices: Choices,
    private readonly grants: Grants,
    private readonly serverArgs: string[],
    private readonly commands: RunningCommands,
  ) {}

  async listen(): Promise<void> {
    const server = createServer();
    new WebSocketServer({ server, maxPayload: 0 }).on('connection', (terminal) => this.connect(terminal));
    await once(server.listen(this.grants.socket), 'listening');
  }

  async hand(delivery: Delivery): Promise<void> {
    const isSettled = (): boolean => [...this.openings].every(({ size }) => size === 0);
    await this.changed.until(() => this.shown !== undefined && isSettled(), THREAD_WAIT_MS);
    if (!this.shown) throw new Error('Codex shows no conversation');
    await this.shown.rpc.request('turn/start', turnParams(this.shown.threadId, delivery));
  }

  private connect(terminal: WebSocket): void {
    const server = spawnAppServer(this.choices, this.serverArgs);
    const write = (line: string): void => void server.stdin.write(`${line}\n`);
    const rpc = new Rpc((message) => write(JSON.stringify(message)));
    const stderr = keepTail(server.stderr);
    const opening = new Set<unknown>();
    this.openings.add(opening);
    let hasJustTrusted = false;

    terminal.on('message', (data: Buffer) => {
      const message = asObject(parseJson(data.toString()));
      const params = asObject(message.params);
      if (message.method === 'initialized') return (write(data.toString()), void rpc.addSkills(this.grants));
      if (OPENS_THREAD.includes(message.method) && !params.ephemeral) opening.add(message.id);
      hasJustTrusted ||= /^tui-project-trust/.test(String(message.id));
      if (message.method !== 'thread/start' || !hasJustTrusted || params.ephemeral) return write(data.toString());
      // The UI chose the sandbox before its trust dialog, and would stay read-only. The server chooses as Codex would.
      hasJustTrusted = false;
      write(JSON.stringify({ ...message, params: { ...params, sandbox: undefined } }));
    });
    readLines(server.stdout, (line) => {
      const message = asObject(parseJson(line));
      if (rpc.take(message)) return;
      terminal.send(line);
      this.commands.take(message);
      if (message.method || !opening.delete(message.id)) return;
      this.takeThread(asObject(asObject(message.result).thread), rpc);
      this.changed.emit();
    });

    const close = (): void => {
      if (this.shown?.rpc === rpc) this.shown = undefined;
      this.openings.delete(opening);
      rpc.calls.failAll(new Error(stderr() || "Codex's app-server has ended"));
      server.stdin.end();
      terminal.close();
    };
    server.on('error', close).on('close', close);
    terminal.on('error', close).on('close', close);
  }

  /** Titles, `/btw` and subagents have threads too. */
  private takeThread({ id, ephemeral, threadSource, parentThreadId }: JsonObject, rpc: Rpc): void {
    const threadId = asString(id);
    if (!threadId || ephemeral || parentThreadId || (threadSource ?? 'user') !== 'user') return;
    this.shown = { threadId, rpc };
  }
}
