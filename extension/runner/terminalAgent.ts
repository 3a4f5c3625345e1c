import { spawn, type IPty } from 'node-pty';
import type { Driver, Grants } from '../agents/agent';
import { errorMessage } from '../platform/failures';
import { killTree } from '../platform/killTree';
import { processLookup, type ProcessId } from '../platform/processes';
import type { Launch, Size, Snapshot } from '../protocol/runner';
import { launchMark, survivorsText } from '../protocol/variables';
import { Observer } from './observer';
import { Screen } from './screen';

const DEFAULT_SIZE = { cols: 120, rows: 36 };
const MAX_UNDRAWN_LENGTH = 512 * 1024;
const LAST_WORDS_LINES = 6;

/** One agent under a pty, from its start to the end of its last descendant. */
export class TerminalAgent {
  readonly screen: Screen;
  readonly observer: Observer;
  exit: { code: number; stopped: boolean } | undefined;
  private size: Size;
  private pty: IPty | undefined;
  private root: Promise<ProcessId | undefined> | undefined;
  private lastReported: Snapshot;
  private ending = false;

  constructor(
    private readonly launch: Launch,
    private readonly driver: Driver,
  ) {
    this.size = launch.appearance.size ?? DEFAULT_SIZE;
    this.screen = new Screen(this.size, launch.appearance.light ?? false);
    this.observer = new Observer(driver, launch.task !== null);
    this.lastReported = this.observer.snapshot;
    this.observer.changed.subscribe((snapshot) => snapshot.turn !== 'unknown' && (this.lastReported = snapshot));
    this.screen.replies.subscribe((reply) => this.type(reply));
    this.screen.status.subscribe((status) => this.ending || this.observer.take({ event: 'status', status }));
  }

  async start(grants: Grants): Promise<void> {
    try {
      const { args, conversationId } = await this.driver.prepare(this.launch, grants);
      if (this.ending) return;
      const { command, cwd, env } = this.launch;
      const pty = spawn(command[0], [...command.slice(1), ...args], { ...this.size, cwd, env, name: 'xterm-256color' });
      this.pty = pty;
      this.root = processLookup().then((lookUp) => lookUp(pty.pid));
      this.drawFrom(pty);
      pty.onExit(({ exitCode, signal }) =>
        this.screen.write('', () => void this.end(signal ? 128 + signal : exitCode)),
      );
      this.observer.begin(pty.pid, conversationId);
    } catch (error) {
      await this.end(1, errorMessage(error));
    }
  }

  type(data: string): void {
    if (!this.ending) this.pty?.write(data);
  }

  resize(size: Size): void {
    if (this.ending || (size.cols === this.size.cols && size.rows === this.size.rows)) return;
    this.size = size;
    this.screen.resize(size);
    try {
      this.pty?.resize(size.cols, size.rows);
    } catch {
      // The pty closes a moment before its exit is reported.
    }
  }

  stop(): Promise<void> {
    return this.end(undefined);
  }

  /** Holds the agent back when it writes faster than the screen can take. */
  private drawFrom(pty: IPty): void {
    let undrawn = 0;
    pty.onData((data) => {
      undrawn += data.length;
      if (undrawn > MAX_UNDRAWN_LENGTH) pty.pause();
      this.screen.write(data, () => {
        undrawn -= data.length;
        if (undrawn === 0) pty.resume();
      });
    });
  }

  /** With no exit code, the agent is being stopped. */
  private async end(code: number | undefined, problem?: string): Promise<void> {
    if (this.ending) return;
    this.ending = true;
    const failure = code ? (problem ?? `exit code ${code}: ${this.screen.lastWords(LAST_WORDS_LINES)}`) : null;
    const survivors = await killTree({ root: await this.root, mark: launchMark(this.launch.launchId) });
    this.exit = { code: code ?? 0, stopped: code === undefined };
    if (survivors.length > 0) this.observer.end(this.lastReported, 'stop-failed', survivorsText(survivors));
    else this.observer.end(this.lastReported, code === undefined ? 'stopped' : 'exited', failure);
  }
}
