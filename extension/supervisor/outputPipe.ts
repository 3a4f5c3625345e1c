import { execFileSync } from 'node:child_process';
import { constants, openSync, rmSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';

const CHUNK_BYTES = 64 * 1024;

/**
 * One true pipe for both of a command's streams, so that they keep their order. Node's own are sockets, on which
 * `echo > /dev/stderr` fails; and given the log itself, that would empty it.
 */
export function openOutputPipe(path: string, onBytes: (bytes: Buffer) => void): { writeEnd: number; readEnd: Socket } {
  // With no streams: Codex's sandbox refuses the socket calls that Node makes on them.
  execFileSync('mkfifo', ['-m', '600', path], { stdio: 'ignore', env: { PATH: `${process.env.PATH}:/usr/bin:/bin` } });
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writeEnd = openSync(path, constants.O_WRONLY);
  rmSync(path);
  // One buffer for every read keeps memory flat.
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const onread = { buffer, callback: (length: number) => onBytes(buffer.subarray(0, length)) };
  const readEnd = new Socket({ fd, writable: false, onread } as SocketConstructorOpts);
  return { writeEnd, readEnd: readEnd.resume() };
}
