import { appendFile } from 'node:fs';
import { NotOwnerError } from './failures';
import { asObject, asString } from './json';

let file: string | undefined;

export function logTo(path: string): void {
  file = path;
}

/** For a failure that no request is waiting to hear of. */
export function logFailure(error: unknown): void {
  // Work that was under way when a server stepped down ends like this, and the next server takes it up.
  if (error instanceof NotOwnerError) return;
  const line = `${new Date().toISOString()} ${asString(asObject(error).stack) ?? String(error)}\n`;
  if (file) appendFile(file, line, { mode: 0o600 }, (failure) => failure && process.stderr.write(line));
  else process.stderr.write(line);
}
