import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { errorMessage } from '../platform/failures';
import { plainText } from '../platform/plainText';
import type { Job } from '../protocol/job';
import type { Connection } from './connection';

const FOLLOW_MS = 300;

/** Shows a job's log in a terminal that takes no keys, and follows it until the job ends or the terminal is closed. */
export class JobLogs implements vscode.Disposable {
  private readonly terminals = new Map<string, vscode.Terminal>();

  constructor(private readonly connection: Connection) {}

  show(sessionName: string, { id, label }: Pick<Job, 'id' | 'label'>): void {
    const terminal = this.terminals.get(id) ?? this.create(id, `${label} (${sessionName})`);
    this.terminals.set(id, terminal);
    terminal.show(true);
  }

  dispose(): void {
    for (const terminal of this.terminals.values()) terminal.dispose();
  }

  private create(id: string, name: string): vscode.Terminal {
    const written = new vscode.EventEmitter<string>();
    const write = (text: string): void => written.fire(plainText(text).replaceAll('\n', '\r\n'));
    const pty: vscode.Pseudoterminal = {
      onDidWrite: written.event,
      open: () => void this.follow(id, write).catch((error: unknown) => write(`\n${errorMessage(error)}\n`)),
      close: () => void this.terminals.delete(id),
    };
    const location = vscode.TerminalLocation.Panel;
    return vscode.window.createTerminal({
      name,
      pty,
      location,
      isTransient: true,
      iconPath: new vscode.ThemeIcon('output'),
    });
  }

  private async follow(id: string, write: (text: string) => void): Promise<void> {
    for (let from = 0; this.terminals.has(id); await sleep(FOLLOW_MS)) {
      const { text, next, outcome } = await this.connection.call('jobs.read', { id, from });
      write(text);
      if (outcome) return write(`\n${outcome}\n`);
      from = next;
    }
  }
}
