import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { errorMessage } from '../../platform/failures';
import type { SessionStatus } from '../../protocol/session';
import type { Hit, Opening, PageRequest, ToConversation } from '../../protocol/webview';
import type { Connection } from '../connection';
import { loadSchemas } from '../loadSchemas';
import type { SessionModel } from '../sessionModel';
import { coalesced } from './coalesced';
import { Draft } from './draft';
import { openFile, ProjectFiles } from './projectFiles';
import { RunnerFeed } from './runnerFeed';
import { Submitter } from './submitter';

/** On each side of where the page opens: all that it asks for at first. */
const OPENING_MESSAGES = 40;
const OPENING_WAIT_MS = 300;

export interface PanelParts {
  connection: Connection;
  model: SessionModel;
  /** Shows another session's panel. */
  show: (id: string) => void;
}

/** The extension's side of one session's page: keeps it told, and does what it asks. */
export class SessionPanel implements vscode.Disposable {
  private readonly feed: RunnerFeed;
  private readonly submitter: Submitter;
  private readonly draft: Draft;
  private readonly files = new ProjectFiles();
  private isReady = false;

  constructor(
    private readonly id: string,
    readonly tab: vscode.WebviewPanel,
    /** The place to go to once the page is ready. */
    private hit: Hit | undefined,
    private readonly parts: PanelParts,
  ) {
    const { connection, show } = parts;
    this.feed = new RunnerFeed(id, connection, (message) => this.post(message));
    this.submitter = new Submitter(connection, this.feed, show);
    this.draft = new Draft(id, connection, this.report);
    tab.webview.onDidReceiveMessage((value: unknown) => this.take(value).catch(this.report));
  }

  /** Read while VS Code sets up the page. If that is slow or fails, the page asks for itself and shows why. */
  async opening(): Promise<Opening | undefined> {
    const { hit, parts } = this;
    const session = parts.model.get(this.id);
    if (!session) return undefined;
    const place = hit?.index ?? session.messages;
    const range = { from: Math.max(0, place - OPENING_MESSAGES), to: place + OPENING_MESSAGES };
    const read = parts.connection.call('sessions.read', { session: this.id, ...range }).catch(() => undefined);
    const reading = await Promise.race([read, sleep(OPENING_WAIT_MS, undefined)]);
    return (
      reading && { session, agentTitle: parts.model.agentTitle(session.agent), hit, stored: { ...range, reading } }
    );
  }

  update(session: SessionStatus): void {
    this.tab.title = session.name;
    if (!this.isReady) return;
    this.post({ type: 'session', session, agentTitle: this.parts.model.agentTitle(session.agent) });
    if (session.view !== 'chat') return;
    this.feed.sync().catch(this.report);
    this.sendQueue().catch(this.report);
  }

  goTo(hit: Hit): void {
    this.hit = hit;
    this.post({ type: 'reveal', hit });
  }

  dispose(): void {
    this.isReady = false;
    this.feed.dispose();
    this.draft.save();
  }

  private readonly report = (error: unknown): void => this.post({ type: 'problem', message: errorMessage(error) });

  private readonly sendQueue = coalesced(async () =>
    this.post({ type: 'queue', ...(await this.parts.connection.call('mail.list', { session: this.id })) }),
  );

  private async session(): Promise<SessionStatus> {
    const { model, connection } = this.parts;
    return model.get(this.id) ?? (await connection.call('sessions.peek', { session: this.id })).session;
  }

  private async take(value: unknown): Promise<void> {
    const message = loadSchemas().FromConversation.parse(value);
    if (message.type === 'draft') return this.draft.change(message.text);
    if (message.type === 'ready') return this.greet();
    const { id, request } = message;
    await this.answer(request).then(
      (value) => this.post({ type: 'reply', id, value }),
      (error: unknown) => this.post({ type: 'refusal', id, message: errorMessage(error) }),
    );
  }

  /** A page loads again, knowing nothing, when its tab is moved to another window. */
  private async greet(): Promise<void> {
    this.isReady = true;
    this.feed.unlink();
    this.update(await this.session());
    this.post({ type: 'reveal', hit: this.hit });
    this.post({ type: 'draft', text: await this.draft.load() });
  }

  private async answer(request: PageRequest): Promise<unknown> {
    const { connection } = this.parts;
    const session = this.id;
    switch (request.type) {
      case 'read':
        return connection.call('sessions.read', { session, from: request.from, to: request.to });
      case 'findFiles':
        return this.files.find((await this.session()).cwd, request.query);
      case 'openFile':
        return openFile((await this.session()).cwd, request.reference);
      case 'copy':
        return vscode.env.clipboard.writeText(request.text);
      case 'command':
        return void (await vscode.commands.executeCommand(`vela.${request.command}`, session));
      case 'job':
        return void (await vscode.commands.executeCommand(`vela.${request.command}`, request.id));
      case 'act':
        return this.feed.act(request.action);
      case 'submit':
        await this.submitter.submit(await this.session(), request.submission);
        // The page shows the message as being sent until the queue has it. It is sent, whatever becomes of the list.
        return this.sendQueue().catch(this.report);
      case 'editQueued':
        return connection.call('mail.edit', { id: request.id, text: request.text, steer: request.steer });
      case 'removeQueued':
        return connection.call('mail.remove', { id: request.id });
      case 'resumeQueue':
        return connection.call('mail.resume', { session });
    }
  }

  private post(message: ToConversation): void {
    if (this.isReady) void this.tab.webview.postMessage(message);
  }
}
