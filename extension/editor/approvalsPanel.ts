import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import type { Approval } from '../protocol/approval';
import type { FromApprovals, ToApprovals } from '../protocol/webview';
import type { Connection } from './connection';
import { loadSchemas } from './loadSchemas';
import { showFailure } from './notices';
import { agentChoices } from './pickers';
import type { SessionModel } from './sessionModel';
import { loadPage, tabIcon } from './webviewPage';

const START_MS = 3_600_000;

/** A form that the user has opened asks for nobody's approval. */
const titleOf = (cards: Approval[]): string =>
  cards.every(({ callerName, subject }) => callerName === null && subject.kind === 'spawn')
    ? 'New Session'
    : 'Approvals';

/** The cards that wait for a person, in a tab beside their work. It comes without taking the keyboard, and goes with the last card. */
export class ApprovalsPanel implements vscode.Disposable {
  private tab: vscode.WebviewPanel | undefined;
  private readonly seen = new Set<string>();
  private opened: string | undefined;
  /** In order, so that an older edit never lands on a newer. */
  private sending: Promise<unknown> = Promise.resolve();
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly connection: Connection,
    private readonly model: SessionModel,
    /** Says so on the desktop, if the window has no focus. */
    private readonly notifyAway: (text: string) => void,
  ) {
    this.subscription = model.workChanged.subscribe((what) => what === 'approvals' && this.update());
  }

  show(preserveFocus = false): void {
    if (this.model.approvals.length === 0)
      return void vscode.window.setStatusBarMessage('Nothing waits for approval.', 3000);
    if (this.tab) return this.tab.reveal(undefined, preserveFocus);
    const hasEditors = vscode.window.tabGroups.activeTabGroup.tabs.length > 0;
    const viewColumn = hasEditors && preserveFocus ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    const tab = vscode.window.createWebviewPanel(
      'vela.approvals',
      titleOf(this.model.approvals),
      { viewColumn, preserveFocus },
      { retainContextWhenHidden: true },
    );
    this.tab = tab;
    tab.iconPath = tabIcon(this.extension);
    tab.onDidDispose(() => this.tab === tab && (this.tab = undefined));
    tab.webview.onDidReceiveMessage((value: unknown) =>
      this.take(loadSchemas().FromApprovals.parse(value)).catch(showFailure),
    );
    loadPage(tab.webview, this.extension, 'approvals');
  }

  /** Opens a card for the user to fill in. */
  async compose(cwd: string, isWorkflow: boolean): Promise<void> {
    const id = randomUUID();
    this.seen.add((this.opened = id));
    await this.connection.call('approvals.compose', { id, cwd, isWorkflow });
    await this.model.workChanged.until(() => this.model.approvals.some((each) => each.id === id), START_MS);
    this.show();
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private update(): void {
    const { approvals } = this.model;
    if (approvals.length === 0) return void this.tab?.dispose();
    const fresh = approvals.filter(({ id, isHere }) => isHere && !this.seen.has(id));
    for (const { id } of fresh) this.seen.add(id);
    // Revealing it could cover the very tab in which the user is typing.
    if (fresh.length > 0 && !this.tab) this.show(true);
    if (fresh[0]?.callerName) this.notifyAway(`“${fresh[0].callerName}” needs your approval.`);
    this.post();
  }

  private post(): void {
    const { model, opened } = this;
    const message: ToApprovals = { approvals: model.approvals, agents: agentChoices(model), opened };
    if (this.tab) this.tab.title = titleOf(model.approvals);
    void this.tab?.webview.postMessage(message);
  }

  private async take(message: FromApprovals): Promise<void> {
    const { connection, model } = this;
    if (message.type === 'ready') return this.post();
    const { id, subject } = message;
    if (message.type === 'edit')
      return void (this.sending = this.sending
        .then(() => connection.call('approvals.edit', { id, subject }))
        .catch(showFailure));
    const approval = model.approvals.find((each) => each.id === id);
    const { result } = await connection.call('approvals.answer', { id, subject, isAccepted: message.isAccepted });
    if (result && approval) await this.openIfOwn(approval, result);
  }

  /** A session that the user asked for is shown; one that an agent asked for is not. */
  private async openIfOwn({ callerName }: Approval, sessionId: string): Promise<void> {
    const { model } = this;
    if (callerName !== null) return;
    const hasSettled = (): boolean =>
      [model.get(sessionId)].some((each) => each && each.reason !== 'preparing' && (each.pid !== null || !each.live));
    if ((await model.changed.until(hasSettled, START_MS)) && model.get(sessionId)?.live)
      await vscode.commands.executeCommand('vela.openSession', sessionId);
  }
}
