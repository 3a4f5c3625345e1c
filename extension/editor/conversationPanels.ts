import * as vscode from 'vscode';
import { asObject, asString } from '../platform/json';
import { Signal } from '../platform/signal';
import type { Hit } from '../protocol/webview';
import { SessionPanel } from './chat/sessionPanel';
import type { Connection } from './connection';
import type { SessionModel } from './sessionModel';
import { loadPage, tabIcon } from './webviewPage';

const VIEW_TYPE = 'vela.conversation';

/** One panel for each session: a chat, or for any other session its conversation to read. */
export class ConversationPanels implements vscode.Disposable {
  /** A panel was opened, closed, shown or hidden. */
  readonly changed = new Signal<void>();
  private readonly open = new Map<string, SessionPanel>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly connection: Connection,
    private readonly model: SessionModel,
  ) {
    this.subscriptions = vscode.Disposable.from(
      model.changed.subscribe((changes) => {
        for (const { before, after } of changes) {
          if (after) this.open.get(after.id)?.update(after);
          else this.open.get(before?.id ?? '')?.tab.dispose();
        }
      }),
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: (tab, state: unknown) =>
          Promise.resolve(this.restore(asString(asObject(state).session), tab)),
      }),
    );
  }

  get sessionIds(): string[] {
    return [...this.open.keys()];
  }

  get visibleIds(): string[] {
    return this.sessionIds.filter((id) => this.open.get(id)?.tab.visible);
  }

  show(id: string, hit?: Hit): void {
    // A hit leaves the keyboard in the list of results, to go on to the next.
    const preserveFocus = hit !== undefined;
    const existing = this.open.get(id);
    if (existing) {
      existing.tab.reveal(undefined, preserveFocus);
      if (hit) existing.goTo(hit);
      return;
    }
    const tab = vscode.window.createWebviewPanel(
      VIEW_TYPE,
      this.model.get(id)?.name ?? 'Conversation',
      { viewColumn: vscode.ViewColumn.Active, preserveFocus },
      { enableFindWidget: true, retainContextWhenHidden: true },
    );
    this.adopt(id, tab, hit);
  }

  dispose(): void {
    this.subscriptions.dispose();
    for (const panel of this.open.values()) panel.dispose();
  }

  /** VS Code restores a tab only once it is looked at, and by then its session may have been opened in another. */
  private restore(id: string | undefined, tab: vscode.WebviewPanel): void {
    if (id !== undefined && !this.open.has(id)) return this.adopt(id, tab, undefined);
    tab.dispose();
    if (id !== undefined) this.show(id);
  }

  private adopt(id: string, tab: vscode.WebviewPanel, hit: Hit | undefined): void {
    const { connection, model } = this;
    const panel = new SessionPanel(id, tab, hit, { connection, model, show: (other) => this.show(other) });
    this.open.set(id, panel);
    tab.iconPath = tabIcon(this.extension);
    tab.onDidDispose(() => {
      panel.dispose();
      this.open.delete(id);
      this.changed.emit();
    });
    tab.onDidChangeViewState(() => this.changed.emit());
    loadPage(tab.webview, this.extension, 'conversation', panel.opening());
    this.changed.emit();
  }
}
