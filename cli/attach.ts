import { EXIT } from '../extension/protocol/errors';
import type { Size } from '../extension/protocol/runner';
import { linkToRunner } from '../extension/protocol/runnerLink';
import type { SessionStatus } from '../extension/protocol/session';
import { RESTORE_TERMINAL } from '../extension/protocol/terminalModes';
import { shortId } from '../extension/protocol/wording';
import { print } from './exit';

/** Ctrl+\ as a byte, and as the two extended keyboard protocols spell it. */
// eslint-disable-next-line no-control-regex
const DETACH_KEY = /^(\x1c|\x1b\[92(:\d*)*;(5|69|133)(:1)?u|\x1b\[27;5;92~)$/;
const ALTERNATE_SCREEN = '\x1b[?1049';

export const terminalSize = (): Size => ({
  cols: Math.max(2, process.stdout.columns || 80),
  rows: Math.max(2, process.stdout.rows || 24),
});

/** Mirrors a session in this terminal until the agent exits or the user detaches. Returns the exit code. */
export async function attach(session: SessionStatus, socket: string): Promise<number> {
  const { stdin, stdout } = process;
  const resume = `vela continue ${shortId(session.id)}`;
  const screen = {
    isAlternate: false,
    code: EXIT.failure as number,
    farewell: `The session ended unexpectedly. Resume it with: ${resume}`,
  };
  const link = await linkToRunner(socket, (message) => {
    if (message.type === 'output') {
      const switched = message.data.lastIndexOf(ALTERNATE_SCREEN);
      if (switched !== -1) screen.isAlternate = message.data[switched + ALTERNATE_SCREEN.length] === 'h';
      stdout.write(message.data);
    } else if (message.type === 'exit')
      leave(message.code, `${message.stopped ? 'Stopped. ' : ''}Resume this session with: ${resume}`);
  });
  function leave(code: number, farewell: string): void {
    Object.assign(screen, { code, farewell });
    link.close();
  }
  const detach = (): void => leave(EXIT.ok, `Detached; the session goes on. Return with: ${resume}`);

  // Scrolls what the terminal shows out of the way, since the agent's screen is drawn from the top.
  stdout.write(`Attached to ${session.name}. Ctrl+\\ detaches.${'\n'.repeat(terminalSize().rows)}\x1b[H`);
  stdin.setRawMode(true).setEncoding('utf8');
  stdin.on('data', (data: string) => (DETACH_KEY.test(data) ? detach() : link.send({ type: 'input', data })));
  stdout.on('resize', () => link.send({ type: 'resize', size: terminalSize() }));
  process.on('SIGTERM', detach);
  link.send({ type: 'attach', size: terminalSize() });

  await link.closed;
  stdin.setRawMode(false).destroy();
  const leaveAlternate = screen.isAlternate ? `${RESTORE_TERMINAL}${ALTERNATE_SCREEN}l` : RESTORE_TERMINAL;
  print('stdout', `${leaveAlternate}\n${screen.farewell}\n`);
  return screen.code;
}
