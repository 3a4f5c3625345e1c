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
  sqlite3_step(this: void, statement: number): number;
  sqlite3_column_type(statement: number, column: number): number;
  sqlite3_column_double(this: void, statement: number, column: number): number;
  sqlite3_column_blob(statement: number, column: number): number;
  sqlite3_column_bytes(statement: number, column: number): number;
  sqlite3_reset(statement: number): number;
  sqlite3_clear_bindings(statement: number): number;
}

// The package has these too, in an object that is slow to read for each row.
const [OK, NO_MEMORY, CORRUPT, ROW, DONE] = [0, 7, 11, 100, 101];
const [INTEGER, FLOAT, BLOB, NULL] = [1, 2, 4, 5];

const FIRST_NUMBERS = 512;

interface Statement {
  pointer: number;
  columns: string[];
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
  /** Says what to throw when a query meets a damaged page. */
  onDamage = (error: Error): Error => error;
  private readonly statements = new Map<string, Statement>();
  private readonly native: Native;
  private readonly freeFunction: number;
  private memory: Buffer = Buffer.alloc(0);

  private constructor(
    private readonly sqlite: Sqlite3Static,
    private readonly handle: Handle,
  ) {
    this.native = sqlite.wasm.exports as Native;
    this.freeFunction = sqlite.capi.SQLITE_WASM_DEALLOC;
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
    return this.execute(sql, params, ({ pointer, columns }) => {
      const rows: Row[] = [];
      while (this.hasRow(this.native.sqlite3_step(pointer))) {
        const row: Record<string, SqlValue> = {};
        columns.forEach((name, column) => (row[name] = this.column(pointer, column)));
        rows.push(row as Row);
      }
      return rows;
    });
  }

  /** The first column of each row, for a query with too many rows to make an object of each. */
  numbers(sql: string, ...params: SqlValue[]): Float64Array {
    const { sqlite3_step: step, sqlite3_column_double: numberIn } = this.native;
    return this.execute(sql, params, ({ pointer }) => {
      let numbers = new Float64Array(FIRST_NUMBERS);
      let count = 0;
      for (; this.hasRow(step(pointer)); count++) {
        if (count === numbers.length) {
          const full = numbers;
          (numbers = new Float64Array(count * 2)).set(full);
        }
        numbers[count] = numberIn(pointer, 0);
      }
      return numbers.subarray(0, count);
    });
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

  private execute<T>(sql: string, params: SqlValue[], readRows: (statement: Statement) => T): T {
    const { native } = this;
    const statement = this.prepared(sql);
    const { pointer } = statement;
    try {
      params.forEach((value, index) => this.check(this.bind(pointer, index + 1, value)));
      return readRows(statement);
    } finally {
      native.sqlite3_reset(pointer);
      native.sqlite3_clear_bindings(pointer);
    }
  }

  private prepared(sql: string): Statement {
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
    if (value === null) return OK;
    if (typeof value === 'number')
      return Number.isInteger(value)
        ? native.sqlite3_bind_int64(statement, index, BigInt(value))
        : native.sqlite3_bind_double(statement, index, value);
    // Room for the worst case spares a pass over the text to measure it.
    const room = typeof value === 'string' ? value.length * 3 : value.length;
    const copy = native.sqlite3_malloc(room + 1) >>> 0;
    if (copy === 0) return NO_MEMORY;
    return typeof value === 'string'
      ? native.sqlite3_bind_text(statement, index, copy, this.heap.write(value, copy, room), this.freeFunction)
      : native.sqlite3_bind_blob(statement, index, copy, value.copy(this.heap, copy), this.freeFunction);
  }

  private column(statement: number, column: number): SqlValue {
    const { native } = this;
    const type = native.sqlite3_column_type(statement, column);
    if (type === NULL) return null;
    if (type === INTEGER || type === FLOAT) return native.sqlite3_column_double(statement, column);
    const start = native.sqlite3_column_blob(statement, column) >>> 0;
    const end = start + native.sqlite3_column_bytes(statement, column);
    return type === BLOB ? Buffer.from(this.heap.subarray(start, end)) : this.heap.toString('utf8', start, end);
  }

  private hasRow(code: number): boolean {
    if (code !== ROW && code !== DONE) this.check(code);
    return code === ROW;
  }

  private check(code: number): void {
    if (code === OK) return;
    const error = new Error(this.sqlite.capi.sqlite3_errmsg(this.handle));
    throw (code & 0xff) === CORRUPT ? this.onDamage(error) : error;
  }
}
