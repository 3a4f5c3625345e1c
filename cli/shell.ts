import spawn from 'cross-spawn';
import { constants } from 'node:os';
import { errorCode, errorMessage } from '../extension/platform/failures';
import { call } from '../extension/protocol/call';
import { UserError } from '../extension/protocol/errors';
import { connectTo, newId, origin } from './origin';

const CANNOT_RUN = 126;
const NOT_FOUND = 127;

/** Runs a command, or the user's shell, as a plain session. Returns its exit code. */
export async function runShell(command: string[], name: string | undefined): Promise<number> {
  const server = connectTo();
  const { session, env } = await call(server, 'shells.begin', { id: newId(), origin: origin(), name });
  const userShell = process.platform === 'win32' ? (env.ComSpec ?? 'cmd.exe') : env.SHELL || '/bin/sh';
  const [program = userShell, ...args] = command;
  try {
    return await new Promise<number>((resolve, reject) => {
      const child = spawn(program, args, { env, stdio: 'inherit' });
      // The terminal sends its keys' signals to the command too, and whether they end it is the command's affair.
      for (const signal of ['SIGINT', 'SIGQUIT']) process.on(signal, () => undefined);
      process.on('SIGHUP', () => child.kill('SIGHUP'));
      // An interactive shell ignores TERM.
      process.on('SIGTERM', () => child.kill(command.length > 0 ? 'SIGTERM' : 'SIGHUP'));
      child.on('exit', (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 0)));
      child.on('error', (error) => {
        const isMissing = errorCode(error) === 'ENOENT';
        const problem = isMissing ? 'was not found. Check its name and PATH' : `cannot be run (${errorMessage(error)})`;
        reject(new UserError('cannot-run', `${program} ${problem}.`, isMissing ? NOT_FOUND : CANNOT_RUN));
      });
    });
  } finally {
    // A server that is not there finds out by itself, from the pid.
    await call({ ...server, startOnDemand: false, patienceMs: 0 }, 'shells.end', { session: session.id }).catch(
      () => undefined,
    );
  }
}
