import { clearScreenDown, createInterface, moveCursor, type Interface, type Key } from 'node:readline';

const REPORTS_ON = '\x1b[?2004h\x1b[?1004h';
const REPORTS_OFF = '\x1b[?2004l\x1b[?1004l';

export interface LineHandlers {
  line(text: string, steer: boolean): void;
  interrupt(): void;
  /** Nothing is typed any more. */
  emptied(): void;
  close(): void;
}

/** A prompt that stays below whatever is printed. A paste is one message, however many lines it has. */
export class LineInput {
  private readonly prompt: Interface;
  private pasted: string[] = [];
  private isPasting = false;
  private isClosed = false;

  constructor(handlers: LineHandlers) {
    const { stdin, stdout } = process;
    const submit = (line: string, steer: boolean): void => {
      const text = [...this.pasted.splice(0), line].join('\n');
      this.erase(line, 1);
      if (text.trim()) handlers.line(text, steer);
      if (!this.isClosed) this.prompt.prompt();
    };
    this.prompt = createInterface({ input: stdin, output: stdout, prompt: '› ' });
    this.prompt.on('line', (line) => (this.isPasting ? this.pasted.push(line) : submit(line, false)));
    this.prompt.on('SIGINT', () => (this.isTyping ? this.discard() : handlers.interrupt()));
    this.prompt.on('close', () => {
      this.isClosed = true;
      stdout.write(REPORTS_OFF);
      handlers.close();
    });
    stdin.on('keypress', (_text, { name, meta, ctrl, sequence }: Key) => {
      if (name === 'paste-start' || name === 'paste-end') this.isPasting = name === 'paste-start';
      if (name === 'escape') handlers.interrupt();
      if (sequence === '\x1c') this.close();
      if (ctrl && name === 'u' && this.prompt.line === '') this.discard();
      if (!this.isTyping) handlers.emptied();
      if (name !== 'return' || !meta) return;
      const { line } = this.prompt;
      this.clearLine();
      stdout.write('\n');
      submit(line, true);
    });
    stdout.write(REPORTS_ON);
    this.prompt.prompt();
  }

  get isTyping(): boolean {
    return this.prompt.line !== '' || this.pasted.length > 0;
  }

  print(text: string): void {
    const { rows } = this.prompt.getCursorPos();
    moveCursor(process.stdout, -process.stdout.columns, -rows);
    clearScreenDown(process.stdout);
    // Redrawing begins by going up as many rows as the prompt had.
    process.stdout.write(`${text}\n${'\n'.repeat(rows)}`);
    if (!this.isClosed) this.prompt.prompt(true);
  }

  close(): void {
    if (!this.isClosed) this.prompt.close();
  }

  private clearLine(): void {
    this.prompt.write(null, { ctrl: true, name: 'e' });
    this.prompt.write(null, { ctrl: true, name: 'u' });
  }

  /** The earlier lines of a paste are still on the screen, so their end is said. */
  private discard(): void {
    this.clearLine();
    if (this.pasted.splice(0).length > 0) this.print('(not sent)');
  }

  /** A message shows when the agent takes it, so the typed line would be there twice. */
  private erase(line: string, rowsBelow: number): void {
    if (line.length + 2 >= process.stdout.columns / 2) return;
    moveCursor(process.stdout, 0, -rowsBelow);
    clearScreenDown(process.stdout);
  }
}
