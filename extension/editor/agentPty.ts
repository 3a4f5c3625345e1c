import * as vscode from 'vscode';
import { errorMessage } from '../platform/failures';
import type { Paths } from '../platform/paths';
import { plainText } from '../platform/plainText';
import { Signal } from '../platform/signal';
import type { Size } from '../protocol/runner';
import type { RunnerLink } from '../protocol/runnerLink';
import { RESTORE_TERMINAL } from '../protocol/terminalModes';
import { loadSchemas } from './loadSchemas';

const OPEN_WAIT_MS = 3000;
const FULL_RESET = '\x1bc';

/** Shows a runner's screen in a VS Code terminal. The bytes go straight to the runner, not through the server. */
export class AgentPty implements vscode.Pseudoterminal {
  private readonly written = new vscode.EventEmitter<string>();
  private readonly closed = new vscode.EventEmitter<void>();
  private readonly renamed = new vscode.EventEmitter<string>();
  readonly onDidWrite = this.written.event;
  readonly onDidClose = this.closed.event;
  readonly onDidChangeName = this.renamed.event;

  private readonly opened = new Signal<void>();
  private isOpen = false;
  private size: Size | undefined;
  private link: RunnerLink | undefined;
  private state: 'unopened' | 'attached' | 'ended' | 'closed' = 'unopened';

  constructor(
    private readonly paths: Paths,
    private socket: string,
    private name: string,
    private readonly resume: () => void,
  ) {}

  open(dimensions: vscode.TerminalDimensions | undefined): void {
    this.isOpen = true;
    this.opened.emit();
    this.renamed.fire(this.name);
    if (dimensions) this.setDimensions(dimensions);
  }

  /** A tab that has never been shown has no size, and must not shrink the agent's screen for other viewers. */
  setDimensions({ columns, rows }: vscode.TerminalDimensions): void {
    this.size = { cols: Math.max(2, columns), rows: Math.max(2, rows) };
    if (this.state === 'unopened') void this.attach();
    else this.link?.send({ type: 'resize', size: this.size });
  }

  handleInput(data: string): void {
    if (this.state !== 'ended') this.link?.send({ type: 'input', data });
    else if (data === '\r') this.resume();
  }

  close(): void {
    this.state = 'closed';
    this.link?.close();
  }

  async whenOpen(): Promise<void> {
    await this.opened.until(() => this.isOpen, OPEN_WAIT_MS);
  }

  rename(name: string): void {
    if (name !== this.name) this.renamed.fire((this.name = name));
  }

  /** Moves to the runner of a session that has been resumed. */
  moveTo(socket: string): void {
    if (socket === this.socket && this.state !== 'ended') return;
    this.socket = socket;
    if (this.state === 'unopened') return;
    this.written.fire(FULL_RESET);
    void this.attach();
  }

  private async attach(): Promise<void> {
    const { socket } = this;
    this.state = 'attached';
    this.link?.close();
    this.link = undefined;
    try {
      const link = await loadSchemas().linkToRunner(this.paths, socket, (message) => {
        if (message.type === 'output') this.written.fire(message.data);
        if (message.type === 'exit')
          this.end(socket, message.code === 0 ? undefined : `The agent exited with code ${message.code}.`);
      });
      if (!this.isShowing(socket)) return link.close();
      this.link = link;
      if (this.size) link.send({ type: 'attach', size: this.size });
      await link.closed;
      this.end(socket, 'The session ended unexpectedly.');
    } catch (error) {
      this.end(socket, `The session is not running (${errorMessage(error)}).`);
    }
  }

  private isShowing(socket: string): boolean {
    return this.state === 'attached' && this.socket === socket;
  }

  /** The tab stays open after a failure, since its screen says why. */
  private end(socket: string, problem: string | undefined): void {
    if (!this.isShowing(socket)) return;
    this.state = 'ended';
    if (problem === undefined) return this.closed.fire();
    this.written.fire(`${RESTORE_TERMINAL}\r\n\x1b[7m ${plainText(problem)} Press Enter to resume. \x1b[0m\r\n`);
  }
}
