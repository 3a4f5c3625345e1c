import { connect } from 'node:net';
import { parseJson } from '../platform/json';
import { readLines } from '../platform/lines';
import type { Paths } from '../platform/paths';
import { serverSilent } from './errors';
import { SILENCE_LIMIT_MS } from './frames';
import { isOurs } from './sockets';

export interface PostOptions {
  /** Streams that may be quiet for ever pass 0. */
  silenceLimitMs?: number;
  abort?: AbortSignal;
}

/**
 * Posts JSON and passes on each JSON line of the answer, until the server closes.
 * HTTP/1.0 needs no chunk decoding, so `node:net` will do; `node:http` would add half again to a command's time.
 */
export function post(
  paths: Paths,
  socketPath: string,
  route: string,
  body: unknown,
  onValue: (value: unknown) => void,
  { silenceLimitMs = SILENCE_LIMIT_MS, abort }: PostOptions = {},
): Promise<void> {
  return new Promise((resolve, reject) => {
    const json = JSON.stringify(body);
    const socket = connect(socketPath);
    const hangUp = (): void => void socket.destroy();
    abort?.addEventListener('abort', hangUp);
    socket.setTimeout(silenceLimitMs, () => socket.destroy(serverSilent(silenceLimitMs / 1000)));
    socket.on('error', reject).on('close', () => {
      abort?.removeEventListener('abort', hangUp);
      resolve();
    });
    let inHeaders = true;
    function send(): void {
      socket.write(`POST ${route} HTTP/1.0\r\nContent-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`);
      readLines(socket, (line) => {
        if (inHeaders) inHeaders = line !== '\r';
        else if (line) onValue(parseJson(line));
      });
    }
    isOurs(socket, paths, socketPath).then(
      (mayWrite) => (mayWrite ? send() : hangUp()),
      (error: Error) => socket.destroy(error),
    );
  });
}
