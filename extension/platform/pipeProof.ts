import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import type { Server, Socket } from 'node:net';
import { dirname } from 'node:path';

// Any user of a Windows machine can take a pipe's name while it is free. So before we send anything,
// whoever listens must show that it can read a secret in the data folder.

/** No HTTP request or JSON line begins with this, so other programs may leave the challenge out. */
const CHALLENGE = Buffer.from('?');
const BYTES = 32;

// Loaded on demand: other systems have no use for it, and it costs every command start-up time.
const crypto = (): typeof import('node:crypto') => process.getBuiltinModule('node:crypto');

const hasSecret = (file: string): boolean => statSync(file, { throwIfNoEntry: false })?.size === BYTES;

const proofOf = (secretFile: string, address: string, nonce: Buffer): Buffer =>
  crypto().createHmac('sha256', readFileSync(secretFile)).update(address).update(nonce).digest();

/** The next bytes, and no more. Nothing if the other side hangs up first. */
function take(socket: Socket, count: number): Promise<Buffer | undefined> {
  return new Promise((resolve) => {
    const finish = (bytes?: Buffer): void => {
      socket.off('readable', read).off('close', hungUp);
      resolve(bytes?.length === count ? bytes : undefined);
    };
    const hungUp = (): void => finish();
    function read(): void {
      const bytes = socket.read(count) as Buffer | null;
      if (bytes) finish(bytes);
    }
    socket.on('readable', read).on('close', hungUp);
    if (socket.destroyed) hungUp();
    else read();
  });
}

async function answer(socket: Socket, secretFile: string, address: string): Promise<void> {
  const first = await take(socket, CHALLENGE.length);
  if (first && !first.equals(CHALLENGE)) return socket.unshift(first);
  const nonce = first && (await take(socket, BYTES));
  if (!nonce) throw new Error('it hung up');
  if (!hasSecret(secretFile)) {
    mkdirSync(dirname(secretFile), { recursive: true });
    writeFileSync(secretFile, crypto().randomBytes(BYTES), { mode: 0o600 });
  }
  socket.write(proofOf(secretFile, address, nonce));
}

/** Has a listener answer the challenge on each connection before its own handlers get it. */
export function answerChallenges(listener: Server, secretFile: string, address: string): void {
  const handlers = listener.listeners('connection');
  listener.removeAllListeners('connection').on('connection', (socket) => {
    socket.on('error', () => undefined); // `close` follows
    answer(socket, secretFile, address).then(
      () => handlers.forEach((handler) => void handler.call(listener, socket)),
      () => socket.destroy(),
    );
  });
}

/** `gone` if the other side hangs up with no answer, as one of ours does when it dies. */
export async function challenge(
  socket: Socket,
  secretFile: string,
  address: string,
): Promise<'ours' | 'foreign' | 'gone'> {
  const nonce = crypto().randomBytes(BYTES);
  socket.write(Buffer.concat([CHALLENGE, nonce]));
  const proof = await take(socket, BYTES);
  if (!proof) return 'gone';
  return hasSecret(secretFile) && proof.equals(proofOf(secretFile, address, nonce)) ? 'ours' : 'foreign';
}
