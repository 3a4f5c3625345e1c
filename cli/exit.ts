import { errorCode } from '../extension/platform/failures';
import { plainText } from '../extension/platform/plainText';
import { asUserError, EXIT } from '../extension/protocol/errors';

export function print(stream: 'stdout' | 'stderr', text: string): void {
  if (!text) return;
  // A reader that has seen enough, such as `head`, is no failure.
  if (process[stream].listenerCount('error') === 0)
    process[stream].on('error', (error) => process.exit(errorCode(error) === 'EPIPE' ? EXIT.ok : EXIT.failure));
  process[stream].write(text);
}

/** Sets the exit code from a command's work, so that all its output is written before the process ends. */
export function exitWith(name: string, work: () => Promise<number>): void {
  work().then(
    (code) => (process.exitCode = code),
    (error: unknown) => {
      const { message, exitCode } = asUserError(error);
      print('stderr', plainText(`${name}: ${message}\n`));
      process.exitCode = exitCode;
    },
  );
}
