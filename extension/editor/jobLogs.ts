import * as vscode from 'vscode';
import { errorMessage } from '../platform/failures';
import type { Job } from '../protocol/job';
import type { Connection } from './connection';

const FOLLOW_MS = 300;

/** Shows a job's log in the Output view, and follows it until the job ends. */
export class JobLogs implements vscode.Disposable {
  private readonly channels = new Map<string, { channel: vscode.OutputChannel; jobId: string }>();

  constructor(private readonly connection: Connection) {}

  show(sessionName: string, { id, label }: Pick<Job, 'id' | 'label'>): void {
    const name = `Vela: ${label} (${sessionName})`;
    const earlier = this.channels.get(name);
    const channel = earlier?.channel ?? vscode.window.createOutputChannel(name);
    channel.show(true);
    if (earlier?.jobId === id) return;
    this.channels.set(name, { channel, jobId: id });
    channel.clear();
    this.follow(name, id).catch((error: unknown) => this.channels.get(name)?.channel.appendLine(errorMessage(error)));
  }

  dispose(): void {
    for (const { channel } of this.channels.values()) channel.dispose();
    this.channels.clear();
  }

  private async follow(name: string, id: string): Promise<void> {
    for (let from = 0; ; await new Promise((resolve) => setTimeout(resolve, FOLLOW_MS))) {
      const { text, next, outcome } = await this.connection.call('jobs.read', { id, from });
      const shown = this.channels.get(name);
      if (shown?.jobId !== id) return;
      if (text) shown.channel.append(text);
      if (outcome) return shown.channel.appendLine(`\n${outcome}`);
      from = next;
    }
  }
}
