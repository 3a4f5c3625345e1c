import { randomUUID } from 'node:crypto';
import { relative } from 'node:path';
import * as vscode from 'vscode';
import type { SessionStatus } from '../protocol/session';
import type { Connection } from './connection';
import { userEnvironment } from './launchContext';
import { showFailure } from './notices';
import { pickSession } from './pickers';
import type { SessionModel } from './sessionModel';

const MAX_QUOTED_LINES = 200;

function messageFor(
  file: string,
  document: vscode.TextDocument,
  { start, end }: vscode.Range,
  comment: string,
): string {
  // A selection of whole lines ends at the start of the next.
  const last = end.character === 0 && end.line > start.line ? end.line - 1 : end.line;
  const quoted = document.getText(
    new vscode.Range(start.line, 0, Math.min(last, start.line + MAX_QUOTED_LINES - 1), Infinity),
  );
  const fence = '`'.repeat(
    [...quoted.matchAll(/`+/g)].reduce((longest, [run]) => Math.max(longest, run.length + 1), 3),
  );
  const place = last > start.line ? `lines ${start.line + 1}-${last + 1}` : `line ${start.line + 1}`;
  return `A comment on ${file}, ${place}:\n\n${fence}\n${quoted}\n${fence}\n\n${comment}`;
}

/** Comments on lines of a worktree's files, which go to the agent that works there as the user's own message. */
export class ReviewComments implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController('vela', 'Vela Sessions');
  /** Those whose last comment has been sent. They go with their worktree. */
  private readonly sent = new Set<vscode.CommentThread>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly connection: Connection,
    private readonly model: SessionModel,
  ) {
    const isInWorktree = (uri: vscode.Uri | undefined): boolean =>
      uri?.scheme === 'file' && model.worktreeHolding(uri.fsPath) !== undefined;
    this.controller.options = { prompt: 'Comment for the agent', placeHolder: 'What should the agent change here?' };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        isInWorktree(uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
    const markEditor = (): void =>
      void vscode.commands.executeCommand(
        'setContext',
        'vela.inWorktree',
        isInWorktree(vscode.window.activeTextEditor?.document.uri),
      );
    this.subscriptions = vscode.Disposable.from(
      this.controller,
      vscode.commands.registerCommand('vela.sendComment', (reply: vscode.CommentReply) =>
        this.send(reply).catch(showFailure),
      ),
      model.workChanged.subscribe(() => this.dropOrphans()),
      model.workChanged.subscribe(markEditor),
      vscode.window.onDidChangeActiveTextEditor(markEditor),
    );
  }

  /** On the selected lines, for those who never go to the gutter. */
  async commentOnSelection(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor || editor.document.uri.scheme !== 'file' || !this.model.worktreeHolding(editor.document.uri.fsPath))
      throw new Error("Select lines in a file of one of Vela's worktrees first.");
    const { document, selection } = editor;
    const text = await vscode.window.showInputBox({ title: 'Comment for the Agent', ignoreFocusOut: true });
    if (text?.trim())
      await this.send({ thread: this.controller.createCommentThread(document.uri, selection, []), text });
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** The comment stays in its thread whatever becomes of it, so that no words are lost. */
  private async send({ thread, text }: vscode.CommentReply): Promise<void> {
    const earlier = thread.comments;
    const show = (label: string): void =>
      void (thread.comments = [
        ...earlier,
        { author: { name: 'You' }, body: text, label, mode: vscode.CommentMode.Preview },
      ]);
    show('not sent');
    this.sent.delete(thread);
    thread.label = 'For the agent';
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    const session = await this.agentAt(thread.uri.fsPath);
    if (!session) return;
    const document = await vscode.workspace.openTextDocument(thread.uri);
    await this.connection.call('mail.send', {
      ...{ id: randomUUID(), session: session.id, images: [], steer: false },
      origin: { cwd: session.cwd, env: await userEnvironment() },
      text: messageFor(
        relative(session.cwd, thread.uri.fsPath),
        document,
        thread.range ?? new vscode.Range(0, 0, 0, 0),
        text,
      ),
    });
    show(`sent to “${session.name}”`);
    this.sent.add(thread);
  }

  private dropOrphans(): void {
    for (const thread of this.sent) {
      if (this.model.worktreeHolding(thread.uri.fsPath)?.state === 'ready') continue;
      this.sent.delete(thread);
      thread.dispose();
    }
  }

  private agentAt(path: string): Promise<SessionStatus | undefined> {
    const { model } = this;
    const worktree = model.worktreeHolding(path);
    const agents = model
      .all()
      .filter(({ cwd, resumable }) => resumable && worktree && model.worktreeHolding(cwd) === worktree);
    return agents.length === 1 ? Promise.resolve(agents[0]) : pickSession(agents, 'Send the Comment To');
  }
}
