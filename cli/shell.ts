import spawn from 'cross-spawn';
import { exitCodeOf, checkArguments, failureToStart } from '../extension/platform/programs';
import { userShell } from '../extension/platform/shell';
import { call } from '../extension/protocol/call';
import { UserError } from '../extension/protocol/errors';
import { connectTo, newId, origin } from './origin';

/** Runs a command, or the user's shell, as a plain session. Returns its exit code. */
export async function runShell(command: string[], name: string | undefined): Promise<number> {
  const server = connectTo();
  const { session, env } = await call(server, 'shells.begin', { id: newId(), origin: origin(), name });
  const [program = userShell(env), ...args] = command;
  try {
    return await new Promise<number>((resolve, reject) => {
      checkArguments(program, args, env);
      const child = spawn(program, args, { env, stdio: 'inherit' });
      // The terminal sends its keys' signals to the command too, and whether they end it is the command's affair.
      for (const signal of ['SIGINT', 'SIGQUIT']) process.on(signal, () => undefined);
      process.on('SIGHUP', () => child.kill('SIGHUP'));
      // An interactive shell ignores TERM.
      process.on('SIGTERM', () => child.kill(command.length > 0 ? 'SIGTERM' : 'SIGHUP'));
      child.on('exit', (code, signal) => resolve(exitCodeOf(code, signal)));
      child.on('error', reject);
    });
  } catch (error) {
    const { message, exitCode } = failureToStart(program, error);
    throw new UserError('cannot-run', message, exitCode);
  } finally {
    // A server that is not there finds out by itself, from the pid.
    await call({ ...server, startOnDemand: false, patienceMs: 0 }, 'shells.end', { session: session.id }).catch(
      () => undefined,
    );
  }
}
