import { closeSync, constants, fstatSync, lstatSync, openSync, readSync, type Stats } from 'node:fs';
import { isMissing } from './failures';

/** A link could lead anywhere, and opening a FIFO would hang the server beyond rescue. */
export const CAUTIOUS = constants.O_NOFOLLOW | constants.O_NONBLOCK;

/**
 * Reads a part of a file in a folder that a sandbox may write to. `range` gets its size.
 * The result is `undefined` if there is no such entry, and `irregular` if it is no regular file.
 */
export function readRegularFile(
  path: string,
  range: (size: number) => [from: number, to: number],
): { bytes: Buffer; stats: Stats } | 'irregular' | undefined {
  let file: number;
  try {
    file = openSync(path, constants.O_RDONLY | CAUTIOUS);
  } catch (error) {
    return isMissing(error) ? undefined : 'irregular';
  }
  try {
    const stats = fstatSync(file);
    // Windows has no O_NOFOLLOW.
    if (!stats.isFile() || (!constants.O_NOFOLLOW && lstatSync(path).ino !== stats.ino)) return 'irregular';
    const [from, to] = range(stats.size);
    const bytes = Buffer.alloc(Math.max(0, Math.min(to, stats.size) - from));
    return { bytes: bytes.subarray(0, readSync(file, bytes, 0, bytes.length, from)), stats };
  } finally {
    closeSync(file);
  }
}
