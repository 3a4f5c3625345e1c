import * as vscode from 'vscode';
import type { SessionStatus } from '../../protocol/session';
import { readTypedLine } from '../../protocol/typedLine';
import type { Submission } from '../../protocol/webview';
import type { Connection } from '../connection';
import { launchContext } from '../launchContext';
import type { RunnerFeed } from './runnerFeed';

type LaunchContext = Awaited<ReturnType<typeof launchContext>>;

/** Carries out what a person sends from a chat: one thing at a time, in the order in which it was typed. */
export class Submitter {
  private last: Promise<unknown> = Promise.resolve();
  private context: LaunchContext | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly feed: RunnerFeed,
    private readonly show: (id: string) => void,
  ) {}

  submit(session: SessionStatus, submission: Submission): Promise<void> {
    const done = this.last.then(() => this.carryOut(session, submission));
    // A failure is its sender's to show, and holds up nothing after it.
    this.last = done.catch(() => undefined);
    return done;
  }

  private async carryOut({ id: session, agent, cwd }: SessionStatus, submission: Submission): Promise<void> {
    const line = readTypedLine(submission.text);
    switch (line.type) {
      case 'incomplete':
        throw new Error(line.hint);
      case 'message': {
        const { origin } = await this.contextFor(cwd);
        return void (await this.connection.call('mail.send', { ...submission, session, origin }));
      }
      case 'aside':
      case 'shell':
        if (!this.feed.isLinked) {
          await this.connection.call('sessions.open', { session, ...(await this.contextFor(cwd)) });
          await this.feed.sync();
        }
        return this.feed.act(line);
      case 'new-session': {
        const wish = { id: submission.id, agent: agent ?? undefined, view: 'chat' as const };
        const created = await this.connection.call('sessions.create', { ...wish, ...(await launchContext(cwd)) });
        return this.show(created.session.id);
      }
      // These last as long as the person likes, so nothing waits for them.
      case 'resume':
        return void vscode.commands.executeCommand('vela.resumeSession');
      case 'sessions':
        return void vscode.commands.executeCommand('vela.sessions.focus');
    }
  }

  /** Asking for it starts a login shell, which a message to a running agent is not worth. */
  private async contextFor(cwd: string): Promise<LaunchContext> {
    if (!this.context || !this.feed.isLinked) this.context = await launchContext(cwd);
    return this.context;
  }
}
