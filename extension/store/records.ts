import { Signal } from '../platform/signal';
import type { Store } from './store';

export interface RecordChange<T> {
  before: T | undefined;
  after: T | undefined;
}

/**
 * A table of JSON records that is small enough to mirror in memory, so that reads cost no query.
 * Writes go to the store first; a failed transaction takes them back, and `changed` fires only after a commit.
 */
export class Records<Key extends string | number, T extends object> {
  readonly changed = new Signal<RecordChange<T>>();
  private readonly byKey = new Map<Key, T>();

  constructor(
    protected readonly store: Store,
    private readonly table: { name: string; key: string; keyOf(record: T): Key },
  ) {
    const json = store.value<string>(`SELECT '[' || ifnull(group_concat(record), '') || ']' FROM ${table.name}`);
    // The store's schema version vouches for their shape, so changing a record's fields takes a migration.
    for (const record of JSON.parse(json ?? '[]') as T[]) this.byKey.set(table.keyOf(record), record);
  }

  get(key: Key | null | undefined): T | undefined {
    return key === null || key === undefined ? undefined : this.byKey.get(key);
  }

  all(): T[] {
    return [...this.byKey.values()];
  }

  put(record: T): T {
    this.write(this.table.keyOf(record), record);
    return record;
  }

  /** Does nothing for a record that has gone, or that already holds these values. */
  update(key: Key, changes: Partial<T>): void {
    const record = this.byKey.get(key);
    const differs = (name: string): boolean => record?.[name as keyof T] !== changes[name as keyof T];
    if (record && Object.keys(changes).some(differs)) this.write(key, { ...record, ...changes });
  }

  remove(key: Key): void {
    if (this.byKey.has(key)) this.write(key, undefined);
  }

  private write(key: Key, after: T | undefined): void {
    const { name, key: column } = this.table;
    const before = this.byKey.get(key);
    const mirror = (record: T | undefined): void =>
      void (record ? this.byKey.set(key, record) : this.byKey.delete(key));
    this.store.transaction(() => {
      if (after)
        this.store.run(`INSERT OR REPLACE INTO ${name} (${column}, record) VALUES (?, ?)`, key, JSON.stringify(after));
      else this.store.run(`DELETE FROM ${name} WHERE ${column} = ?`, key);
      mirror(after);
      this.store.follow({ undo: () => mirror(before), announce: () => this.changed.emit({ before, after }) });
    });
  }
}
