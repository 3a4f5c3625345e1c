import { constants } from 'node:os';
import { resolve } from 'node:path';
import which from 'which';
import { searchPath, type Environment } from './environment';
import { errorCode, errorMessage } from './failures';

const CANNOT_RUN = 126;
const NOT_FOUND = 127;

export const placesOf = (name: string, env: Environment): string[] =>
  /[\\/]/.test(name) ? [name] : searchPath(env).map((folder) => resolve(folder, name));

/** Place by place, since on Windows `which` would first try the current folder, where a project may have put anything. */
export function findProgram(name: string, env: Environment): string | undefined {
  for (const place of placesOf(name, env)) {
    const found = which.sync(place, { nothrow: true });
    if (found) return found;
  }
  return undefined;
}

/** cmd.exe, which runs batch files, would drop all from a newline on without a word. */
export function checkArguments(program: string, args: string[], env: Environment, system = process.platform): void {
  if (system !== 'win32' || !args.some((arg) => /[\r\n]/.test(arg))) return;
  if (/\.(cmd|bat)$/i.test(findProgram(program, env) ?? ''))
    throw new Error('it is a batch file, which cannot take an argument of several lines');
}

/** Why a program did not start, with the exit code that a shell would give. */
export const failureToStart = (program: string, error: unknown): { message: string; exitCode: number } =>
  errorCode(error) === 'ENOENT'
    ? { message: `${program} was not found. Check its name and PATH.`, exitCode: NOT_FOUND }
    : { message: `${program} cannot be run (${errorMessage(error)}).`, exitCode: CANNOT_RUN };

/** As a shell would give it. */
export const exitCodeOf = (code: number | null, signal: NodeJS.Signals | null): number =>
  signal ? 128 + constants.signals[signal] : (code ?? 0);
