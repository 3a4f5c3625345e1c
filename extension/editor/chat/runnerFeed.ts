import { isNobodyListening } from '../../platform/failures';
import type { Disposable } from '../../platform/signal';
import type { ChatAction, ChatEvent } from '../../protocol/chat';
import type { FromRunner } from '../../protocol/runner';
import type { RunnerLink } from '../../protocol/runnerLink';
import type { ToConversation } from '../../protocol/webview';
import type { Connection } from '../connection';
import { loadSchemas } from '../loadSchemas';
import { coalesced } from './coalesced';

/** About a frame. Each message to a page crosses several processes, and in a remote window the network. */
const BATCH_MS = 16;
const RELINK_MS = 500;

/** Feeds a page from whichever runner its chat has. The events come straight from it, not through the server. */
export class RunnerFeed implements Disposable {
  private current: { socket: string; link: RunnerLink } | undefined;
  private batch: ChatEvent[] = [];
  private batchTimer: NodeJS.Timeout | undefined;
  private relinkTimer: NodeJS.Timeout | undefined;
  private isDisposed = false;

  constructor(
    private readonly session: string,
    private readonly connection: Connection,
    private readonly post: (message: ToConversation) => void,
  ) {}

  get isLinked(): boolean {
    return this.current !== undefined;
  }

  /** Links to the session's present runner, if it has one. It never starts one. */
  readonly sync = coalesced(async () => {
    clearTimeout(this.relinkTimer);
    if (this.isDisposed) return;
    const { session, socket } = await this.connection.call('sessions.peek', { session: this.session });
    if (socket === this.current?.socket) return;
    this.unlink();
    if (socket !== null && session.view === 'chat') await this.link(socket);
  });

  act(action: ChatAction): void {
    if (!this.current) throw new Error('The session is not running. Send a message to resume it.');
    this.current.link.send({ type: 'act', action });
  }

  unlink(): void {
    if (!this.current) return;
    this.current.link.close();
    this.current = undefined;
    this.flush();
    this.post({ type: 'unlinked' });
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.relinkTimer);
    this.unlink();
  }

  private async link(socket: string): Promise<void> {
    let link: RunnerLink;
    try {
      link = await loadSchemas().linkToRunner(
        this.connection.paths,
        socket,
        (message) => this.current?.link === link && this.take(message),
      );
    } catch (error) {
      // It is about to listen, or it has died and the server is about to say so.
      if (isNobodyListening(error)) return this.relinkSoon();
      throw error;
    }
    if (this.isDisposed) return link.close();
    this.current = { socket, link };
    link.send({ type: 'follow' });
    void link.closed.then(() => {
      if (this.current?.link !== link) return;
      this.unlink();
      this.relinkSoon();
    });
  }

  private relinkSoon(): void {
    // With no server there is nobody to ask, and the next one describes every session anew.
    this.relinkTimer = setTimeout(() => void this.sync().catch(() => undefined), RELINK_MS);
  }

  private take(message: FromRunner): void {
    if (message.type === 'error') this.post({ type: 'problem', message: message.message });
    if (message.type === 'activity') {
      this.flush();
      this.post(message);
    }
    if (message.type !== 'chat') return;
    const { event } = message;
    const last = this.batch.at(-1);
    if (event.type === 'append' && last?.type === 'append' && last.id === event.id) last.text += event.text;
    else this.batch.push(event);
    if (event.type === 'reset') this.flush();
    else this.batchTimer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  private flush(): void {
    clearTimeout(this.batchTimer);
    this.batchTimer = undefined;
    if (this.batch.length > 0) this.post({ type: 'chat', events: this.batch });
    this.batch = [];
  }
}
