import { Terminal } from '@xterm/headless';
import { spawn } from 'node-pty';
import { setTimeout as sleep } from 'node:timers/promises';
import { isWindows } from './system';
import { until } from './until';

const PASTE_GAP_MS = 500;

/** A program in a terminal, as a person sees it and types into it. */
export function openTerminal(program: string, args: string[], { cwd, env, cols = 120, rows = 40 }) {
  const screen = new Terminal({ cols, rows, allowProposedApi: true, logLevel: 'off' });
  const pty = spawn(program, args, { cwd, env, cols, rows, name: 'xterm-256color' });
  let raw = '';
  let exitCode;
  pty.onData((data) => {
    raw += data;
    screen.write(data);
  });
  screen.onData((reply) => pty.write(reply));
  pty.onExit((exit) => (exitCode = exit.exitCode));

  const lines = (from) => {
    const { active } = screen.buffer;
    return Array.from({ length: active.length - from }, (_, row) =>
      active
        .getLine(from + row)
        .translateToString(true)
        .trimEnd(),
    );
  };
  const terminal = {
    get pid() {
      return pty.pid;
    },
    raw: () => raw,
    text: () => lines(screen.buffer.active.baseY).join('\n'),
    type: (keys) => pty.write(keys),
    shows: (pattern: string | RegExp) =>
      until(`${pattern} on the screen`, () => {
        const text = terminal.text();
        if (typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text)) return true;
        throw new Error(`\n${text.replace(/\n+/g, '\n')}`);
      }),
    /** Presses a key until it has its effect. Agents ignore keys that arrive with a dialog, or with a paste. */
    async pressUntil(key, what, hasEffect) {
      for (let attempt = 1; ; attempt++) {
        pty.write(key);
        try {
          return await until(what, hasEffect, 2500);
        } catch (error) {
          if (attempt === 8) throw new Error(`${error.message}\n${terminal.text()}`, { cause: error });
        }
      }
    },
    /** Types a prompt and submits it. */
    async say(prompt) {
      const count = () => terminal.text().split(prompt.slice(0, 40)).length;
      const before = count();
      pty.write(`\x1b[200~${prompt}\x1b[201~`);
      await until(`"${prompt}" to be typed`, () => count() > before || Promise.reject(new Error(terminal.text())));
      // On Windows, Codex knows a paste by its speed, and would take a prompt Enter for a part of it.
      if (isWindows) await sleep(PASTE_GAP_MS);
      pty.write('\r');
    },
    exited: () => until('the program to exit', () => exitCode !== undefined).then(() => exitCode),
    close: () => exitCode === undefined && pty.kill(),
  };
  return terminal;
}
