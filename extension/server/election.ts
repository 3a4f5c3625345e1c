import { randomBytes } from 'node:crypto';
import { linkSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import type { Server } from 'node:net';
import { join } from 'node:path';
import { errorCode } from '../platform/failures';
import type { Paths } from '../platform/paths';
import { listenOn } from '../protocol/sockets';

// Node has no file locks, so the owner of the store is whoever listens under the highest name `owner.N`.
// A candidate that finds nobody there links its own socket to `owner.N+1`, which exactly one can do.

const ABANDONED_AFTER_MS = 60_000;
const isWindows = process.platform === 'win32';

export interface Seat {
  generation: number;
  /** False once the names were deleted from outside, after which another may be elected. */
  isHeld(): boolean;
}

const ownerName = (generation: number): string => `owner.${generation}`;
const generationOf = (name: string): number => Number(/^owner\.(\d+)$/.exec(name)?.[1] ?? 0);
const highestGeneration = (paths: Paths): number => Math.max(0, ...readdirSync(paths.run).map(generationOf));

/** Where the owner listens, if it lives. */
export function currentOwner(paths: Paths): { generation: number; socket: string } {
  if (isWindows) return { generation: 0, socket: paths.serverSocket };
  const generation = highestGeneration(paths);
  return { generation, socket: paths.socket(ownerName(generation)) };
}

function pruneNames(paths: Paths, generation: number): void {
  for (const name of readdirSync(paths.run)) {
    const path = join(paths.run, name);
    const isOlder = generationOf(name) > 0 && generationOf(name) < generation;
    const isAbandoned =
      name.startsWith('c-') &&
      Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > ABANDONED_AFTER_MS;
    if (isOlder || isAbandoned) rmSync(path, { force: true });
  }
}

async function claimName(paths: Paths, listener: Server, generation: number): Promise<Seat | undefined> {
  const name = `c-${randomBytes(6).toString('hex')}.sock`;
  await listenOn(listener, paths, paths.socket(name));
  const own = join(paths.run, name);
  const claimed = join(paths.run, ownerName(generation));
  linkSync(own, claimed);
  // Old names are pruned, so a candidate that was delayed can retake one that has long been passed.
  if (highestGeneration(paths) > generation) return undefined;
  const { ino } = statSync(own);
  pruneNames(paths, generation);
  const stable = join(paths.run, 'server.sock');
  renameSync(own, stable);
  const isOurs = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.ino === ino;
  return { generation, isHeld: () => isOurs(claimed) && isOurs(stable) };
}

/** Tries to succeed an owner that is known to be dead. The winner's listener then has the server's stable name. */
export async function contend(paths: Paths, listener: Server, deadGeneration: number): Promise<Seat | undefined> {
  let seat: Seat | undefined;
  try {
    if (!isWindows) return (seat = await claimName(paths, listener, deadGeneration + 1));
    // A named pipe has one listener, and goes with it.
    await listenOn(listener, paths, paths.serverSocket);
    return (seat = { generation: Date.now(), isHeld: () => true });
  } catch (error) {
    if (errorCode(error) === 'EEXIST' || errorCode(error) === 'EADDRINUSE') return undefined;
    throw error;
  } finally {
    if (!seat) listener.close();
  }
}
