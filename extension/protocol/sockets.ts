import { once } from 'node:events';
import type { Server, Socket } from 'node:net';
import type { Paths } from '../platform/paths';
import { answerChallenges, challenge } from '../platform/pipeProof';
import { pipeTaken } from './errors';

export async function listenOn(listener: Server, paths: Paths, address: string): Promise<void> {
  if (paths.pipeSecret) answerChallenges(listener, paths.pipeSecret, address);
  await once(listener.listen(address), 'listening');
}

/** Whether a new connection may be written to. It throws if a stranger listens there. */
export async function isOurs(socket: Socket, paths: Paths, address: string): Promise<boolean> {
  if (!paths.pipeSecret) return true;
  const listener = await challenge(socket, paths.pipeSecret, address);
  if (listener === 'foreign') throw pipeTaken(address);
  return listener === 'ours';
}
