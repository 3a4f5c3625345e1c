import { constants, copyFileSync, existsSync } from 'node:fs';
import { copyFile, open, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { errorCode, ifMissing, NotOwnerError } from '../platform/failures';
import { giveWay } from '../platform/giveWay';
import { parseJson } from '../platform/json';
import { logFailure } from '../platform/log';
import { damagedStore, dataFolderUnusable, newerStore, partlyDamagedStore } from '../protocol/errors';
import { Database, type SqlValue } from '../platform/sqlite/database';
import { MIGRATIONS } from './migrations';
import { scrubPage } from './scrubPage';

/** A native `sqlite3` sees none of our locks, and on exit would delete a live log that bore SQLite's usual name. */
export const LOG_SUFFIX = '-log';

const CHECKPOINT_PAGES = 750;
/** A log that is written over is cheaper than one that is cut and grown again. */
const KEPT_LOG_BYTES = 16 * 1024 * 1024;
const SETTINGS = `PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
  PRAGMA cache_size = -12288; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = ${KEPT_LOG_BYTES};
  PRAGMA wal_autocheckpoint = ${CHECKPOINT_PAGES}`;
/** Where the header says that a file needs a log, which a plain copy does not. */
const JOURNAL_MODE_OFFSET = 18;

/** Ties memory to a transaction. */
interface Follower {
  /** Writes that were held back until the end of the work. */
  finish?: () => void;
  undo?: (cause: unknown) => void;
  /** Runs once it is on disk. */
  announce?: () => void;
}

/** The durable state. Every write is inside a transaction that is on disk before it returns. */
export class Store {
  private state: 'open' | 'fenced' | 'closed' = 'open';
  /** Those of the open transaction, if there is one. */
  private followers: Follower[] | undefined;
  /** False between the parts of a staged transaction. */
  private isWorking = false;
  private fileFailure: unknown;
  /** Work that needs the main file to itself, in turn. */
  private fileWork: Promise<unknown> = Promise.resolve();
  private database!: Database;

  private constructor(
    readonly file: string,
    private readonly isOwner: () => boolean,
  ) {}

  static async open(file: string, isOwner: () => boolean, migrations = MIGRATIONS): Promise<Store> {
    const store = new Store(file, isOwner);
    try {
      store.database = await Database.open(file, {
        fileFor: (name) => name.replace(/-wal$/, LOG_SUFFIX),
        mayWrite: () => store.state === 'open',
        beforePageWrite: scrubPage,
        onFailure: (error) => (store.fileFailure = error),
      });
    } catch (error) {
      throw store.explain(error);
    }
    try {
      store.migrate(migrations);
      store.database.onDamage = (error) => store.setAside(error);
      return store;
    } catch (error) {
      // Closing would otherwise fold the log into a file that we have just refused.
      store.state = 'fenced';
      store.close();
      const explained = store.explain(error);
      throw errorCode(explained) ? explained : damagedStore(file, error);
    }
  }

  get isOpen(): boolean {
    return this.state === 'open';
  }

  get version(): number {
    return this.value<number>('PRAGMA user_version') ?? 0;
  }

  private migrate(migrations: readonly string[]): void {
    const found = this.version;
    if (found > migrations.length) throw newerStore(this.file, found, migrations.length);
    this.database.script(SETTINGS);
    if (found === migrations.length) return;
    if (found > 0) {
      this.checkpoint();
      copyFileSync(this.file, this.backupOf(found));
    }
    this.transaction(() =>
      this.database.script(`${migrations.slice(found).join(';')}; PRAGMA user_version = ${migrations.length}`),
    );
  }

  all<Row>(sql: string, ...params: SqlValue[]): Row[] {
    return this.open.all(sql, ...params);
  }

  value<T extends SqlValue>(sql: string, ...params: SqlValue[]): T | undefined {
    return this.open.value(sql, ...params);
  }

  numbers(sql: string, ...params: SqlValue[]): Float64Array {
    return this.open.numbers(sql, ...params);
  }

  run(sql: string, ...params: SqlValue[]): void {
    if (this.isWorking) this.open.all(sql, ...params);
    else this.transaction(() => this.run(sql, ...params));
  }

  /** A call inside another joins it. */
  transaction<T>(work: () => T): T {
    if (this.isWorking) return work();
    this.commit();
    const result = this.stage(work);
    this.commit();
    return result;
  }

  /**
   * Does a part of a long transaction and leaves it open, so that others can read between the parts.
   * `commit`, or anyone's next `transaction`, ends it. If a part fails, all the parts are undone.
   */
  stage<T>(work: () => T): T {
    return this.orUndo(() => {
      this.checkOwner();
      if (!this.followers) this.open.all('BEGIN');
      const followers = (this.followers ??= []);
      this.isWorking = true;
      const firstOwn = followers.length;
      const result = work();
      for (let at = firstOwn; at < followers.length; at++) followers[at]?.finish?.();
      return result;
    });
  }

  commit(): void {
    const { followers } = this;
    if (!followers) return;
    this.orUndo(() => {
      this.checkOwner();
      this.open.all('COMMIT');
    });
    this.followers = undefined;
    for (const { announce } of followers) announce?.();
  }

  /** Commits much staged work, and lets other requests in between the three long steps of that. */
  async commitInSteps(): Promise<void> {
    await giveWay();
    // At a savepoint, full-text tables write out what they hold in memory.
    if (this.followers) this.stage(() => this.open.script('SAVEPOINT held; RELEASE held'));
    await giveWay();
    this.commit();
    await giveWay();
    // Not awaited, since a backup may have the main file for long. The next commit reports any lasting failure.
    this.inTurn(() => Promise.resolve(this.checkpoint('PASSIVE'))).catch(logFailure);
    await giveWay();
  }

  private orUndo<T>(step: () => T): T {
    try {
      return step();
    } catch (error) {
      const explained = this.explain(error);
      for (const { undo } of this.followers?.reverse() ?? []) undo?.(explained);
      this.followers = undefined;
      this.rollBack();
      throw explained;
    } finally {
      this.isWorking = false;
    }
  }

  follow(follower: Follower): void {
    if (this.isWorking) this.followers?.push(follower);
  }

  /** A small JSON value that needs no table of its own. */
  fact(name: string): unknown {
    return parseJson(this.value<string>('SELECT value FROM facts WHERE name = ?', name) ?? '');
  }

  setFact(name: string, value: unknown): void {
    if (JSON.stringify(this.fact(name)) === JSON.stringify(value)) return;
    this.run('INSERT OR REPLACE INTO facts VALUES (?, ?)', name, JSON.stringify(value));
  }

  /** Writes a plain SQLite file, and returns its size. Writes go on meanwhile: they stay in the log until the copy is done. */
  copyTo(path: string): Promise<number> {
    return this.inTurn(async () => {
      const unfinished = `${path}.${process.pid}.partial`;
      if (existsSync(path)) throw Object.assign(new Error('it exists'), { code: 'EEXIST' });
      this.checkpoint();
      this.open.script('PRAGMA wal_autocheckpoint = 0');
      try {
        await copyFile(this.file, unfinished, constants.COPYFILE_EXCL);
        // Closing the store would have written to the main file under the copy.
        this.checkOwner();
        const copy = await open(unfinished, 'r+');
        await copy
          .write(Buffer.from([1, 1]), 0, 2, JOURNAL_MODE_OFFSET)
          .then(() => copy.sync())
          .finally(() => copy.close());
        await rename(unfinished, path);
        return (await stat(path)).size;
      } finally {
        await rm(unfinished, { force: true }).catch(ifMissing(undefined));
        if (this.isOpen) this.open.script(`PRAGMA wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
      }
    });
  }

  /** Gives back the space that a burst of writes took in the log. */
  emptyLog(): Promise<void> {
    return this.inTurn(() => Promise.resolve(this.checkpoint()));
  }

  /** Leaves deleted text nowhere: not in the log, and not in the copies made for a migration or after damage. */
  dropOldCopies(): Promise<void> {
    return this.inTurn(async () => {
      this.checkpoint();
      for (const suffix of ['', LOG_SUFFIX]) await rm(this.damagedCopy + suffix, { force: true });
      for (let version = 1; version < this.version; version++) await rm(this.backupOf(version), { force: true });
    });
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.fileWork.then(work, work);
    this.fileWork = done;
    return done;
  }

  private backupOf(version: number): string {
    return `${this.file}.v${version}.bak`;
  }

  private get damagedCopy(): string {
    return `${this.file}.damaged`;
  }

  /** Running sessions need the store's sound parts, so it stays in use. What could be rescued from it is kept as it was found. */
  private setAside(error: Error): Error {
    if (!existsSync(this.damagedCopy))
      for (const suffix of [LOG_SUFFIX, ''])
        if (existsSync(this.file + suffix))
          copyFileSync(this.file + suffix, this.damagedCopy + suffix, constants.COPYFILE_FICLONE);
    return partlyDamagedStore(this.file, this.damagedCopy, error);
  }

  /** Folds the log into the main file, and with TRUNCATE empties it. */
  private checkpoint(mode: 'TRUNCATE' | 'PASSIVE' = 'TRUNCATE'): void {
    this.commit();
    this.checkOwner();
    this.open.all(`PRAGMA wal_checkpoint(${mode})`);
  }

  close(): void {
    if (this.state === 'closed') return;
    if (!this.isOwner()) this.state = 'fenced';
    this.database.close();
    this.state = 'closed';
  }

  private get open(): Database {
    if (this.state !== 'open') throw new NotOwnerError();
    return this.database;
  }

  private checkOwner(): void {
    if (this.state === 'open' && !this.isOwner()) this.state = 'fenced';
    if (this.state !== 'open') throw new NotOwnerError();
  }

  private rollBack(): void {
    try {
      this.open.all('ROLLBACK');
    } catch {
      // SQLite has already rolled back after an I/O error, and a fenced store is never written again.
    }
  }

  private explain(error: unknown): unknown {
    const cause = this.fileFailure;
    this.fileFailure = undefined;
    return cause ? dataFolderUnusable(dirname(this.file), cause) : error;
  }
}
