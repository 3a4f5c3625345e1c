import * as vscode from 'vscode';
import { errorMessage } from '../platform/failures';
import { asObject, asString } from '../platform/json';
import { Signal } from '../platform/signal';
import { FromConversation, type Hit, type ToConversation } from '../protocol/webview';
import type { Connection } from './connection';
import type { SessionModel } from './sessionModel';
import { loadPage } from './webviewPage';

const VIEW_TYPE = 'vela.conversation';

interface Open {
  panel: vscode.WebviewPanel;
  /** The place to go to once the page is ready. */
  hit: Hit | undefined;
  isReady: boolean;
}

/** Read-only views of conversations, one for each session. They follow a conversation that is still going on. */
export class ConversationPanels implements vscode.Disposable {
  /** A panel was opened, closed, shown or hidden. */
  readonly changed = new Signal<void>();
  private readonly open = new Map<string, Open>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly connection: Connection,
    private readonly model: SessionModel,
  ) {
    this.subscriptions = vscode.Disposable.from(
      model.changed.subscribe((changes) => {
        for (const { before, after } of changes) {
          if (after) this.describe(after.id);
          else this.open.get(before?.id ?? '')?.panel.dispose();
        }
      }),
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: (panel, state: unknown) =>
          Promise.resolve(this.adopt(asString(asObject(state).session) ?? '', panel, undefined)),
      }),
    );
  }

  get sessionIds(): string[] {
    return [...this.open.keys()];
  }

  get visibleIds(): string[] {
    return this.sessionIds.filter((id) => this.open.get(id)?.panel.visible);
  }

  show(id: string, hit?: Hit): void {
    const existing = this.open.get(id);
    // A hit leaves the keyboard in the list of results, to go on to the next.
    const preserveFocus = hit !== undefined;
    if (!existing) {
      const options = { enableFindWidget: true, retainContextWhenHidden: true };
      return this.adopt(
        id,
        vscode.window.createWebviewPanel(
          VIEW_TYPE,
          'Conversation',
          { viewColumn: vscode.ViewColumn.Active, preserveFocus },
          options,
        ),
        hit,
      );
    }
    existing.hit = hit;
    existing.panel.reveal(undefined, preserveFocus);
    if (hit) this.post(id, { type: 'reveal', hit });
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private adopt(id: string, panel: vscode.WebviewPanel, hit: Hit | undefined): void {
    const entry = { panel, hit, isReady: false };
    this.open.set(id, entry);
    panel.onDidDispose(() => {
      if (this.open.get(id) === entry) this.open.delete(id);
      this.changed.emit();
    });
    panel.onDidChangeViewState(() => this.changed.emit());
    panel.webview.onDidReceiveMessage((value: unknown) =>
      this.take(id, entry, FromConversation.parse(value)).catch((error: unknown) =>
        this.post(id, { type: 'problem', message: errorMessage(error) }),
      ),
    );
    loadPage(panel.webview, this.extension, 'conversation');
    this.describe(id);
    this.changed.emit();
  }

  private async take(id: string, entry: Open, message: FromConversation): Promise<void> {
    if (message.type === 'act') return vscode.commands.executeCommand(`vela.${message.action}`, id);
    if (message.type === 'read') {
      const reading = await this.connection.call('sessions.read', { session: id, from: message.from, to: message.to });
      return this.post(id, { type: 'read', id: message.id, reading });
    }
    entry.isReady = true;
    this.describe(id, (await this.connection.call('sessions.peek', { session: id })).session);
    this.post(id, { type: 'reveal', hit: entry.hit });
  }

  private describe(id: string, session = this.model.get(id)): void {
    const entry = this.open.get(id);
    if (!entry || !session) return;
    entry.panel.title = session.name;
    this.post(id, { type: 'session', session, agentTitle: this.model.agentTitle(session.agent) });
  }

  private post(id: string, message: ToConversation): void {
    const entry = this.open.get(id);
    if (entry?.isReady) void entry.panel.webview.postMessage(message);
  }
}
