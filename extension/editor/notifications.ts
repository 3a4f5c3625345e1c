import * as vscode from 'vscode';
import { errorMessage } from '../platform/failures';
import { oneLine } from '../platform/plainText';
import type { Notice } from '../protocol/window';
import { attentionText } from '../protocol/wording';
import type { Connection } from './connection';
import { showOnDesktop } from './desktopNotice';
import { inertNotice, showFailure } from './notices';
import type { SessionModel } from './sessionModel';

const COMMAND_OFFERED = 'notifyCommandOffered';
const MAX_LISTED = 5;
const TEXT_LENGTH = 300;

const REMEDIES: Record<Notice['kind'], string[]> = {
  ...{ attention: [], completed: [], trouble: [] },
  'setup-failed': ['Start Anyway'],
  paused: ['Resume Delivery'],
  undelivered: ['Send Again', 'Discard'],
};

const setting = (name: 'when' | 'command'): string =>
  vscode.workspace.getConfiguration('vela.notifications').get<string>(name) ?? '';

/** Says who has finished or asks: in VS Code while it has the focus, and else on the desktop too. */
export class Notifications implements vscode.Disposable {
  private readonly subscription: vscode.Disposable;
  private hasConnected = false;

  constructor(
    private readonly connection: Connection,
    private readonly model: SessionModel,
    private readonly memory: vscode.Memento,
  ) {
    this.subscription = connection.events.subscribe((event) => {
      if (event.type === 'notice') this.show(event.notice).catch(showFailure);
      if (event.type !== 'sessions' || this.hasConnected) return;
      this.hasConnected = true;
      this.listUnread().catch(showFailure);
    });
  }

  /** For what VS Code shows in its own way. */
  sayIfAway(text: string): void {
    if (!vscode.window.state.focused && setting('when') !== 'never') this.showAway(text).catch(showFailure);
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private async show(notice: Notice): Promise<void> {
    const { connection } = this;
    const { id, name, turn, reason } = notice.session;
    const hasFinished =
      notice.kind === 'completed' || (notice.kind === 'attention' && turn === 'waiting' && reason === null);
    const isNews = REMEDIES[notice.kind].length === 0;
    if (isNews && setting('when') !== 'always' && (hasFinished || setting('when') === 'never')) return;
    const text = oneLine(notice.kind === 'attention' ? attentionText(name, notice.session) : notice.text, TEXT_LENGTH);
    if (!vscode.window.state.focused && (await this.showAway(text)) && notice.kind === 'attention') return;

    const choice = await (hasFinished
      ? vscode.window.showInformationMessage(inertNotice(text), 'Open')
      : vscode.window.showWarningMessage(
          inertNotice(text),
          ...REMEDIES[notice.kind],
          notice.kind === 'setup-failed' ? 'Show Log' : 'Open',
        ));
    if (choice === 'Start Anyway') await vscode.commands.executeCommand('vela.resumeSession', id);
    else if (choice === 'Open' || choice === 'Show Log') await vscode.commands.executeCommand('vela.openSession', id);
    else if (choice && notice.kind === 'paused') await connection.call('mail.resume', { session: id });
    else if (choice && notice.kind === 'undelivered')
      await connection.call(choice === 'Discard' ? 'mail.remove' : 'mail.edit', { id: notice.messageId });
  }

  /** False if nothing could be shown, so that it waits in VS Code instead. */
  private async showAway(text: string): Promise<boolean> {
    const command = setting('command');
    // This code runs where the project is, and the desktop there is not the user's.
    if (!command && vscode.env.remoteName) return (void this.offerCommand(), false);
    return showOnDesktop(text, command).then(
      () => true,
      (error: unknown) => (command && showFailure(`vela.notifications.command failed: ${errorMessage(error)}`), false),
    );
  }

  private async offerCommand(): Promise<void> {
    if (this.memory.get(COMMAND_OFFERED)) return;
    await this.memory.update(COMMAND_OFFERED, true);
    const offer =
      'A remote window cannot reach your desktop. A command of yours can, such as one that posts to a push service.';
    if (await vscode.window.showInformationMessage(offer, 'Set a Notify Command'))
      await vscode.commands.executeCommand('workbench.action.openSettings', 'vela.notifications.command');
  }

  private async listUnread(): Promise<void> {
    const unread = this.model.all().filter((session) => session.unread && !session.archived && !session.deleted);
    if (unread.length === 0 || setting('when') === 'never') return;
    const lines = unread
      .slice(0, MAX_LISTED)
      .map((session) => attentionText(session.name, { ...session, detail: null }));
    const more = unread.length > MAX_LISTED ? ` And ${unread.length - MAX_LISTED} more.` : '';
    if (await vscode.window.showInformationMessage(inertNotice(`Meanwhile: ${lines.join(' ')}${more}`), 'Go to Next'))
      await vscode.commands.executeCommand('vela.nextSession');
  }
}
