import { EXIT } from '../extension/protocol/errors';
import type { Size } from '../extension/protocol/runner';
import { linkToRunner, type RunnerLink } from '../extension/protocol/runnerLink';
import type { SessionStatus } from '../extension/protocol/session';
import { RESTORE_TERMINAL } from '../extension/protocol/terminalModes';
import { shortId } from '../extension/protocol/wording';
import { print } from './exit';
import { TerminalNotifier } from './notify';
import { connectTo } from './origin';

/** Ctrl+\ as a byte, and as the two extended keyboard protocols spell it. */
// eslint-disable-next-line no-control-regex
const DETACH_KEY = /^(\x1c|\x1b\[92(:\d*)*;(5|69|133)(:1)?u|\x1b\[27;5;92~)$/;
const ALTERNATE_SCREEN = '\x1b[?1049';

export const terminalSize = (): Size => ({
  cols: Math.max(2, process.stdout.columns || 80),
  rows: Math.max(2, process.stdout.rows || 24),
});

/** How an attachment ends: the exit code, and the last line. */
export class Parting {
  code: number = EXIT.failure;
  farewell: string;
  private readonly resume: string;

  constructor(
    { id }: SessionStatus,
    private readonly link: RunnerLink,
  ) {
    this.resume = `vela continue ${shortId(id)}`;
    this.farewell = `The session ended unexpectedly. Resume it with: ${this.resume}`;
    process.on('SIGTERM', () => this.detach());
  }

  exited({ code, stopped }: { code: number; stopped: boolean }): void {
    this.leave(code, `${stopped ? 'Stopped. ' : ''}Resume this session with: ${this.resume}`);
  }

  detach(): void {
    this.leave(EXIT.ok, `Detached; the session goes on. Return with: ${this.resume}`);
  }

  private leave(code: number, farewell: string): void {
    Object.assign(this, { code, farewell });
    this.link.close();
  }
}

/** Mirrors a session in this terminal until the agent exits or the user detaches. Returns the exit code. */
export async function attach(session: SessionStatus, socket: string): Promise<number> {
  const { stdin, stdout } = process;
  const screen = { isAlternate: false };
  const notifier = new TerminalNotifier(session.name);
  const link = await linkToRunner(connectTo().paths, socket, (message) => {
    if (message.type === 'activity') stdout.write(notifier.codesFor(message.activity));
    if (message.type === 'exit') parting.exited(message);
    if (message.type !== 'output') return;
    const switched = message.data.lastIndexOf(ALTERNATE_SCREEN);
    if (switched !== -1) screen.isAlternate = message.data[switched + ALTERNATE_SCREEN.length] === 'h';
    stdout.write(message.data);
  });
  const parting: Parting = new Parting(session, link);

  // Scrolls what the terminal shows out of the way, since the agent's screen is drawn from the top.
  stdout.write(`Attached to ${session.name}. Ctrl+\\ detaches.${'\n'.repeat(terminalSize().rows)}\x1b[H`);
  stdin.setRawMode(true).setEncoding('utf8');
  stdin.on('data', (data: string) => {
    notifier.takeInput(data);
    if (DETACH_KEY.test(data)) parting.detach();
    else link.send({ type: 'input', data });
  });
  stdout.on('resize', () => link.send({ type: 'resize', size: terminalSize() }));
  link.send({ type: 'attach', size: terminalSize() });

  await link.closed;
  stdin.setRawMode(false).destroy();
  const leaveAlternate = screen.isAlternate ? `${RESTORE_TERMINAL}${ALTERNATE_SCREEN}l` : RESTORE_TERMINAL;
  print('stdout', `${leaveAlternate}\n${parting.farewell}\n`);
  return parting.code;
}
