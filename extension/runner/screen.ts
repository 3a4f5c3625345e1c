import { SerializeAddon } from '@xterm/addon-serialize';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal } from '@xterm/headless';
import type { ProgramStatus } from '../agents/turns';
import { Signal } from '../platform/signal';
import type { Size } from '../protocol/runner';
import { INPUT_MODES } from '../protocol/terminalModes';
import { SequenceSplitter, withoutQueries } from './outputFilter';
import { parseProgramStatus, PROGRAM_STATUS_OSC } from './programStatus';

const SCROLLBACK_LINES = 5000;
const MAX_KEYBOARD_STACK = 16;
const CURSOR_VISIBLE = 25;
const SYNCHRONISED_OUTPUT = 2026;
const COLOURS = { dark: ['cccc/cccc/cccc', '1f1f/1f1f/1f1f'], light: ['3b3b/3b3b/3b3b', 'ffff/ffff/ffff'] };

type Parameters = (number | number[])[];
const numbers = (params: Parameters): number[] => params.filter((param) => typeof param === 'number');

/** The agent's terminal. It answers queries, and can redraw itself on any real terminal that attaches. */
export class Screen {
  /** What attached terminals get. A piece is emitted once it is part of `snapshot()`. */
  readonly output = new Signal<string>();
  readonly replies = new Signal<string>();
  readonly status = new Signal<ProgramStatus>();

  private readonly terminal: Terminal;
  private readonly serializer = new SerializeAddon();
  private readonly splitter = new SequenceSplitter();
  // The serializer restores none of these. Without the keyboard flags, Shift+Enter submits.
  private readonly modes = new Map<number, boolean>();
  private readonly keyboard: Record<'normal' | 'alternate', number[]> = { normal: [], alternate: [] };
  private otherKeys = '';

  constructor(size: Size, light: boolean) {
    this.terminal = new Terminal({ ...size, scrollback: SCROLLBACK_LINES, allowProposedApi: true, logLevel: 'off' });
    this.terminal.loadAddon(this.serializer);
    this.terminal.loadAddon(new Unicode11Addon());
    this.terminal.unicode.activeVersion = '11';
    this.terminal.onData((reply) => this.replies.emit(reply));
    this.trackModes();
    this.answerQueries(light);
  }

  write(data: string, done?: () => void): void {
    const whole = this.splitter.push(data);
    this.terminal.write(whole, () => {
      const visible = withoutQueries(whole);
      if (visible) this.output.emit(visible);
      done?.();
    });
  }

  resize({ cols, rows }: Size): void {
    this.terminal.resize(cols, rows);
  }

  /** What brings a fresh terminal to this one's state. */
  snapshot(): string {
    const pushes = (screen: 'normal' | 'alternate'): string =>
      this.keyboard[screen].map((flags) => `\x1b[>${flags}u`).join('');
    const modes = [...this.modes].map(([mode, on]) => `\x1b[?${mode}${on ? 'h' : 'l'}`).join('');
    const onAlternate = this.terminal.buffer.active.type === 'alternate' ? pushes('alternate') : '';
    return pushes('normal') + this.serializer.serialize() + onAlternate + modes + this.otherKeys;
  }

  /** The last lines with any text: what a program that failed had to say. */
  lastWords(count: number): string {
    const { active } = this.terminal.buffer;
    const lines: string[] = [];
    for (let row = Math.max(0, active.baseY - count); row < active.length; row++) {
      const line = active.getLine(row);
      lines.push((line?.isWrapped ? (lines.pop() ?? '') : '') + (line?.translateToString(true) ?? ''));
    }
    return lines
      .filter((line) => line.trim())
      .slice(-count)
      .join('\n');
  }

  private get keyboardStack(): number[] {
    return this.keyboard[this.terminal.buffer.active.type];
  }

  /** Sees a control sequence, and leaves it to the terminal's own handler too. */
  private observe(prefix: string, final: string, see: (params: number[]) => void): void {
    this.terminal.parser.registerCsiHandler({ prefix, final }, (params) => {
      see(numbers(params));
      return false;
    });
  }

  private trackModes(): void {
    const track = (on: boolean) => (params: number[]) => {
      for (const mode of params) {
        if (mode === SYNCHRONISED_OUTPUT || (mode !== CURSOR_VISIBLE && !INPUT_MODES.includes(mode))) continue;
        // Mouse modes replace one another, so the order matters.
        this.modes.delete(mode);
        this.modes.set(mode, on);
      }
    };
    this.observe('?', 'h', track(true));
    this.observe('?', 'l', track(false));
    this.observe('>', 'm', (params) => (this.otherKeys = `\x1b[>${params.join(';')}m`));
    this.observe('>', 'u', ([flags = 0]) => {
      if (this.keyboardStack.push(flags) > MAX_KEYBOARD_STACK) this.keyboardStack.shift();
    });
    this.observe('<', 'u', ([count]) => this.keyboardStack.splice(-(count || 1)));
    this.observe('=', 'u', ([flags = 0, how]) => {
      const current = this.keyboardStack.pop() ?? 0;
      this.keyboardStack.push(how === 2 ? current | flags : how === 3 ? current & ~flags : flags);
    });
  }

  private answerQueries(light: boolean): void {
    const { parser } = this.terminal;
    this.observe('?', 'u', () => this.replies.emit(`\x1b[?${this.keyboardStack.at(-1) ?? 0}u`));
    COLOURS[light ? 'light' : 'dark'].forEach((colour, index) =>
      parser.registerOscHandler(10 + index, (body) => {
        if (body === '?') this.replies.emit(`\x1b]${10 + index};rgb:${colour}\x1b\\`);
        return true;
      }),
    );
    parser.registerOscHandler(PROGRAM_STATUS_OSC, (body) => {
      const status = parseProgramStatus(body);
      if (status) this.status.emit(status);
      else if (body === '?') this.replies.emit(`\x1b]${PROGRAM_STATUS_OSC};?\x1b\\`);
      return true;
    });
  }
}
