import loadSqlite, {
  type Database as Handle,
  type PreparedStatement,
  type Sqlite3Static,
} from '@sqlite.org/sqlite-wasm';
import { installFileVfs, type VfsRules } from './fileVfs';

export type SqlValue = string | number | null;

let engine: Promise<Sqlite3Static> | undefined;
let vfsCount = 0;

/** Compiles the engine. A server that waits its turn calls this early, to take over sooner. */
export const loadEngine = (): Promise<Sqlite3Static> => (engine ??= loadSqlite());

/** One SQLite file, with each statement prepared once. */
export class Database {
  private readonly statements = new Map<string, PreparedStatement>();

  private constructor(private readonly handle: Handle) {}

  static async open(file: string, rules: VfsRules): Promise<Database> {
    const sqlite = await loadEngine();
    const vfs = `file-${++vfsCount}`;
    installFileVfs(sqlite, vfs, rules);
    const database = new Database(new sqlite.oo1.DB({ filename: file, flags: rules.mayWrite() ? 'c' : 'r', vfs }));
    // Without shared memory a WAL file opens only in this mode, and only if it is set before the first read.
    database.script('PRAGMA locking_mode = EXCLUSIVE');
    return database;
  }

  /** The caller's type describes the columns that its query selects. */
  all<Row>(sql: string, ...params: SqlValue[]): Row[] {
    let statement = this.statements.get(sql);
    if (!statement) this.statements.set(sql, (statement = this.handle.prepare(sql)));
    const rows: Row[] = [];
    try {
      if (params.length > 0) statement.bind(params);
      while (statement.step()) rows.push(statement.get({}) as Row);
    } catch (error) {
      // Resetting a failed statement would throw the same error again.
      this.statements.delete(sql);
      statement.finalize();
      throw error;
    }
    statement.reset(true);
    return rows;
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
}
