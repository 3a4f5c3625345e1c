import loadSqlite, { type Database as Handle, type Sqlite3Static } from '@sqlite.org/sqlite-wasm';
import { installFileVfs, type FileVfs, type VfsRules } from './fileVfs';

export type SqlValue = string | number | Buffer | null;

/** SQLite's C functions as the WASM module exports them. Pointers are offsets into its memory. */
interface Native {
  sqlite3_malloc(bytes: number): number;
  sqlite3_bind_text(statement: number, index: number, text: number, bytes: number, free: number): number;
  sqlite3_bind_blob(statement: number, index: number, blob: number, bytes: number, free: number): number;
  sqlite3_bind_int64(statement: number, index: number, value: bigint): number;
  sqlite3_bind_double(statement: number, index: number, value: number): number;
  sqlite3_step(statement: number): number;
  sqlite3_column_type(statement: number, column: number): number;
  sqlite3_column_double(statement: number, column: number): number;
  sqlite3_column_blob(statement: number, column: number): number;
  sqlite3_column_bytes(statement: number, column: number): number;
  sqlite3_reset(statement: number): number;
  sqlite3_clear_bindings(statement: number): number;
}

interface Engine {
  sqlite: Sqlite3Static;
  vfs: FileVfs;
}

let engine: Promise<Engine> | undefined;

/** Compiles the engine. A server that waits its turn calls this early, to take over sooner. */
export const loadEngine = (): Promise<Engine> =>
  (engine ??= loadSqlite().then((sqlite) => ({ sqlite, vfs: installFileVfs(sqlite) })));

/**
 * One SQLite file, with each statement prepared once.
 * Values go through the C interface: the package's own wrappers copy text in JavaScript, and drop a leading U+FEFF.
 */
export class Database {
  private readonly statements = new Map<string, { pointer: number; columns: string[] }>();
  private readonly native: Native;
  private memory: Buffer = Buffer.alloc(0);

  private constructor(
    private readonly sqlite: Sqlite3Static,
    private readonly handle: Handle,
  ) {
    this.native = sqlite.wasm.exports as Native;
  }

  static async open(file: string, rules: VfsRules): Promise<Database> {
    const { sqlite, vfs } = await loadEngine();
    const handle = vfs.opening(
      file,
      rules,
      (filename) => new sqlite.oo1.DB({ filename, flags: rules.mayWrite() ? 'c' : 'r', vfs: vfs.name }),
    );
    // Without shared memory a WAL file opens only in this mode, and only if it is set before the first read.
    handle.exec('PRAGMA locking_mode = EXCLUSIVE');
    return new Database(sqlite, handle);
  }

  /** The caller's type describes the columns that its query selects. */
  all<Row>(sql: string, ...params: SqlValue[]): Row[] {
    const { native } = this;
    const { capi } = this.sqlite;
    const { pointer, columns } = this.prepared(sql);
    const rows: Row[] = [];
    try {
      params.forEach((value, index) => this.check(this.bind(pointer, index + 1, value)));
      for (let code; (code = native.sqlite3_step(pointer)) !== capi.SQLITE_DONE;) {
        if (code !== capi.SQLITE_ROW) this.check(code);
        const row: Record<string, SqlValue> = {};
        columns.forEach((name, column) => (row[name] = this.column(pointer, column)));
        rows.push(row as Row);
      }
      return rows;
    } finally {
      native.sqlite3_reset(pointer);
      native.sqlite3_clear_bindings(pointer);
    }
  }

  /** The first column of the first row. */
  value<T extends SqlValue>(sql: string, ...params: SqlValue[]): T | undefined {
    const [row] = this.all<Record<string, T>>(sql, ...params);
    return row && Object.values(row)[0];
  }

  script(sql: string): void {
    this.handle.exec(sql);
  }

  close(): void {
    this.statements.clear();
    this.handle.close();
  }

  /** A view of the module's memory, which is emptied whenever that grows. */
  private get heap(): Buffer {
    if (this.memory.length === 0) this.memory = Buffer.from(this.sqlite.wasm.heap8u().buffer);
    return this.memory;
  }

  private prepared(sql: string): { pointer: number; columns: string[] } {
    let found = this.statements.get(sql);
    if (!found) {
      const statement = this.handle.prepare(sql);
      found = { pointer: statement.pointer ?? 0, columns: statement.columnCount > 0 ? statement.getColumnNames() : [] };
      this.statements.set(sql, found);
    }
    return found;
  }

  private bind(statement: number, index: number, value: SqlValue): number {
    const { native } = this;
    const { capi } = this.sqlite;
    if (value === null) return capi.SQLITE_OK;
    if (typeof value === 'number')
      return Number.isInteger(value)
        ? native.sqlite3_bind_int64(statement, index, BigInt(value))
        : native.sqlite3_bind_double(statement, index, value);
    // Room for the worst case spares a pass over the text to measure it.
    const room = typeof value === 'string' ? value.length * 3 : value.length;
    const copy = native.sqlite3_malloc(room + 1) >>> 0;
    if (copy === 0) return capi.SQLITE_NOMEM;
    const bytes = typeof value === 'string' ? this.heap.write(value, copy, room) : value.copy(this.heap, copy);
    return native[typeof value === 'string' ? 'sqlite3_bind_text' : 'sqlite3_bind_blob'](
      statement,
      index,
      copy,
      bytes,
      capi.SQLITE_WASM_DEALLOC,
    );
  }

  private column(statement: number, column: number): SqlValue {
    const { native } = this;
    const { capi } = this.sqlite;
    const type = native.sqlite3_column_type(statement, column);
    if (type === capi.SQLITE_NULL) return null;
    if (type === capi.SQLITE_INTEGER || type === capi.SQLITE_FLOAT)
      return native.sqlite3_column_double(statement, column);
    const start = native.sqlite3_column_blob(statement, column) >>> 0;
    const end = start + native.sqlite3_column_bytes(statement, column);
    return type === capi.SQLITE_BLOB
      ? Buffer.from(this.heap.subarray(start, end))
      : this.heap.toString('utf8', start, end);
  }

  private check(code: number): void {
    const { capi } = this.sqlite;
    if (code !== capi.SQLITE_OK) throw new Error(capi.sqlite3_errmsg(this.handle));
  }
}
