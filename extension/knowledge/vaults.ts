import { realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, resolve } from 'node:path';
import untildify from 'untildify';
import { Attempts } from '../platform/attempts';
import { giveWay } from '../platform/giveWay';
import { logFailure } from '../platform/log';
import { plural } from '../platform/plainText';
import { Signal, type Disposable } from '../platform/signal';
import { notAFolder, unknownVault, usage } from '../protocol/errors';
import type { VaultStatus } from '../protocol/knowledge';
import type { StoredSettings } from '../sessions/settings';
import { Records } from '../store/records';
import type { Store } from '../store/store';
import type { Markdown } from './loadMarkdown';
import type { NoteIndex } from './noteIndex';
import { VaultWatch } from './vaultWatch';

const REMOVED_AT_ONCE = 300;

export interface Vault {
  id: string;
  /** Its real path. */
  folder: string;
  /** By a command, so that it stays whatever the settings say. */
  isAdded: boolean;
  /** Its notes are being taken out of the index. */
  isLeaving: boolean;
}

interface Parts {
  store: Store;
  settings: StoredSettings;
  index: NoteIndex;
  markdown: Markdown;
}

function realFolder(path: string): string | undefined {
  try {
    return statSync(path).isDirectory() ? realpathSync.native(path) : undefined;
  } catch {
    return undefined; // a vault may be on a disk that is not there now
  }
}

/** The folders of notes. None is looked at until something asks for notes. */
export class Vaults implements Disposable {
  readonly changed = new Signal<void>();
  private readonly records: Records<string, Vault>;
  private readonly watches = new Map<string, VaultWatch>();
  private readonly leaving = new Attempts<void>();

  constructor(private readonly parts: Parts) {
    this.records = new Records(parts.store, { name: 'vaults', key: 'id', keyOf: ({ id }) => id });
    this.records.changed.subscribe(() => this.changed.emit());
  }

  /** Those that commands have added, and those that the settings name now. */
  all(): Vault[] {
    const configured = this.configured();
    for (const folder of configured) this.ensure(folder);
    for (const vault of this.records.all())
      if (vault.isLeaving || !(vault.isAdded || configured.includes(vault.folder))) this.drop(vault).catch(logFailure);
    return this.records.all().filter(({ isLeaving }) => !isLeaving);
  }

  /** By its id or its folder. */
  require(reference: string, cwd: string): Vault {
    const all = this.all();
    const path = resolve(cwd, reference);
    const vault =
      all.find(({ id }) => id === reference.normalize('NFC').toLowerCase()) ??
      all.find(({ folder }) => folder === (realFolder(path) ?? path));
    if (vault) return vault;
    throw unknownVault(
      reference,
      all.map(({ id }) => id),
    );
  }

  add(path: string): Vault {
    const folder = realFolder(path);
    if (!folder) throw notAFolder(path);
    return this.records.put({ ...this.ensure(folder), isAdded: true });
  }

  async remove(vault: Vault): Promise<void> {
    if (this.configured().includes(vault.folder))
      throw usage(`the setting vela.knowledge.vaults names ${vault.folder}. Take it out there.`);
    await this.drop(vault);
  }

  /** Has every vault followed, and waits this long for the index to catch up. */
  async refresh(patienceMs: number, abort?: AbortSignal): Promise<void> {
    for (const { id, folder } of this.all()) {
      if (this.watches.has(id) || !realFolder(folder)) continue;
      this.watches.set(id, new VaultWatch({ ...this.parts, onChange: () => this.changed.emit() }, id, folder));
    }
    // Lets in word of what was written just before the request.
    await giveWay();
    await this.changed.until(() => [...this.watches.values()].every(({ pending }) => pending === 0), patienceMs, abort);
  }

  pendingIn({ id }: Vault): number {
    return this.watches.get(id)?.pending ?? 0;
  }

  problemOf({ id, folder }: Vault): string | null {
    if (!realFolder(folder)) return `${folder} is not there`;
    const [first, ...others] = this.watches.get(id)?.problems.values() ?? [];
    return first ? first + (others.length > 0 ? ` And ${plural(others.length, 'more note')}.` : '') : null;
  }

  status(vault: Vault): VaultStatus {
    const { id, folder } = vault;
    const count = this.parts.index.count(id);
    return {
      ...{ id, folder, pending: this.pendingIn(vault), problem: this.problemOf(vault) },
      notes: count > 0 || this.watches.has(id) ? count : null,
      isInSettings: this.configured().includes(folder),
    };
  }

  dispose(): void {
    for (const watch of this.watches.values()) watch.dispose();
  }

  private configured(): string[] {
    return this.parts.settings.current.knowledge.vaults
      .filter((written) => written.trim())
      .map((written) => resolve(homedir(), untildify(written)))
      .map((path) => realFolder(path) ?? path);
  }

  private ensure(folder: string): Vault {
    const known = this.records.all().find((each) => each.folder === folder && !each.isLeaving);
    if (known) return known;
    const words = basename(folder)
      .normalize('NFC')
      .toLowerCase()
      .match(/[\p{L}\p{N}\p{M}]+/gu);
    const name = words?.join('-') ?? 'notes';
    let id = name;
    for (let count = 2; this.records.get(id); count++) id = `${name}-${count}`;
    return this.records.put({ id, folder, isAdded: false, isLeaving: false });
  }

  private drop({ id }: Vault): Promise<void> {
    const { store, index } = this.parts;
    const run = async (): Promise<void> => {
      this.watches.get(id)?.dispose();
      this.watches.delete(id);
      this.records.update(id, { isLeaving: true });
      for (; ; await giveWay()) {
        const paths = index.paths(id, '', '', REMOVED_AT_ONCE);
        if (paths.length === 0) break;
        store.transaction(() => paths.forEach((path) => index.remove(id, path)));
      }
      this.records.remove(id);
    };
    return this.leaving.share(id, run);
  }
}
