import { open, stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifMissing } from '../platform/failures';
import { Database } from '../platform/sqlite/database';

const WAL_HEADER_BYTES = 32;
const ATTEMPTS = 40;
const RETRY_MS = 25;

/** Changes when the writer folds its log into the main file, or begins the log again. Appending to the log is harmless. */
async function generationOf(file: string): Promise<string> {
  const { size, mtimeNs } = await stat(file, { bigint: true });
  const log = await open(`${file}-wal`).catch(ifMissing(undefined));
  try {
    const header = await log?.read(Buffer.alloc(WAL_HEADER_BYTES), 0, WAL_HEADER_BYTES, 0);
    return `${size} ${mtimeNs} ${header?.buffer.toString('hex')}`;
  } finally {
    await log?.close();
  }
}

/**
 * Reads another program's live SQLite database, log included. Nothing is locked, written, created or deleted,
 * so the writer never notices; in return a read counts only if the files held still under it.
 */
export async function readForeign<T>(file: string, read: (database: Database) => T): Promise<T> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = await generationOf(file);
    const database = await Database.open(file, {
      fileFor: (name) => name,
      mayWrite: () => false,
      onFailure: () => undefined,
    });
    let outcome: () => T;
    try {
      const result = read(database);
      outcome = () => result;
    } catch (error) {
      outcome = () => {
        throw error;
      };
    } finally {
      database.close();
    }
    if (before === (await generationOf(file))) return outcome();
    await sleep(RETRY_MS);
  }
  throw new Error('its database was being rewritten throughout');
}

export const hasTable = (database: Database, name: string): boolean =>
  database.value("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?", name) !== undefined;
