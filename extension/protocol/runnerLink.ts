import { once } from 'node:events';
import { connect } from 'node:net';
import { errorCode } from '../platform/failures';
import { parseJson } from '../platform/json';
import { readLines } from '../platform/lines';
import type { Paths } from '../platform/paths';
import { FromRunner, type ToRunner } from './runner';
import { isOurs } from './sockets';

export interface RunnerLink {
  send(message: ToRunner): void;
  close(): void;
  readonly closed: Promise<void>;
}

const systemError = (code: string, message: string): Error => Object.assign(new Error(message), { code });

/** Connects to a runner. Messages of a kind that this version does not know are passed over. */
export async function linkToRunner(
  paths: Paths,
  socketPath: string,
  onMessage: (message: FromRunner) => void,
): Promise<RunnerLink> {
  const socket = connect(socketPath);
  await once(socket, 'connect');
  // `close` follows every error, and is what both kinds of peer act on.
  socket.on('error', () => undefined);
  try {
    if (!(await isOurs(socket, paths, socketPath))) throw systemError('EAGAIN', 'its runner hung up');
  } catch (error) {
    socket.destroy();
    // A stranger can have the name only once the runner is gone.
    throw errorCode(error) === 'pipe-taken' ? systemError('ECONNREFUSED', 'its runner is gone') : error;
  }
  readLines(socket, (line) => {
    const message = FromRunner.safeParse(parseJson(line)).data;
    if (message) onMessage(message);
  });
  return {
    send: (message) => void socket.write(`${JSON.stringify(message)}\n`),
    close: () => void socket.destroy(),
    closed: new Promise((resolve) => socket.once('close', () => resolve())),
  };
}
