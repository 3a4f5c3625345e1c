import { lstatSync, realpathSync, type Stats } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { errorMessage, isMissing } from '../platform/failures';
import { isWithin } from '../platform/paths';
import { readRegularFile } from '../platform/regularFile';
import { outsideVault, unreadableNote } from '../protocol/errors';

// The only code that opens a vault's files. `folder` is the vault's real path, and a note's path is from there, with slashes.

export const MAX_NOTE_BYTES = 2 * 1024 * 1024;
export const NOTE_ENDING = /\.(md|markdown)$/i;

/** Obsidian keeps its settings and its own trash in hidden folders. */
export const isHidden = (path: string): boolean => /(^|\/)(\.|node_modules(\/|$))/.test(path);

export const pathIn = (folder: string, absolute: string): string => relative(folder, absolute).replaceAll(sep, '/');

const stampOf = ({ size, mtimeMs, ctimeMs }: Stats): string => `${size} ${mtimeMs} ${ctimeMs}`;

/** Changes whenever the note does. Nothing for what is no regular file. */
export function noteStamp(folder: string, path: string): string | undefined {
  try {
    const stats = lstatSync(join(folder, path));
    return stats.isFile() ? stampOf(stats) : undefined;
  } catch {
    return undefined; // it has gone, or its folder is closed to us
  }
}

export interface NoteFile {
  /** Its own path, if it was reached by a link. */
  path: string;
  bytes: Buffer;
  stamp: string;
  isCut: boolean;
}

/** Nothing if there is no such note. It throws for a path or a link that leads out of the vault. */
export function readNoteFile(folder: string, written: string): NoteFile | undefined {
  const wanted = resolve(folder, written);
  if (!isWithin(wanted, folder)) throw outsideVault(written);
  let real: string;
  try {
    real = realpathSync.native(wanted);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw unreadableNote(written, errorMessage(error));
  }
  if (!isWithin(real, folder)) throw outsideVault(written);
  const path = pathIn(folder, real);
  if (isHidden(path) || !NOTE_ENDING.test(path)) return undefined;
  const file = readRegularFile(real, () => [0, MAX_NOTE_BYTES]);
  if (file === undefined) return undefined;
  if (file === 'irregular') throw unreadableNote(written, 'it is not a file that we may read');
  // A folder on the way may have become a link between the check and the opening.
  if (realpathSync.native(real) !== real || lstatSync(real).ino !== file.stats.ino) throw outsideVault(written);
  return { path, bytes: file.bytes, stamp: stampOf(file.stats), isCut: file.stats.size > MAX_NOTE_BYTES };
}
