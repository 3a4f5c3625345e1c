import { lstatSync } from 'node:fs';
import { errorMessage } from '../platform/failures';
import { giveWay } from '../platform/giveWay';
import { logFailure } from '../platform/log';
import type { Disposable } from '../platform/signal';
import { TreeWatch } from '../platform/watchTree';
import type { Store } from '../store/store';
import type { Markdown } from './loadMarkdown';
import type { Document } from './markdown';
import type { NoteIndex } from './noteIndex';
import { isHidden, NOTE_ENDING, noteStamp, pathIn, readNoteFile } from './vaultFiles';

const MAX_DEPTH = 32;
const SLICE_MS = 25;
const PAGE = 500;

interface Parts {
  store: Store;
  index: NoteIndex;
  markdown: Markdown;
  onChange: () => void;
}

type Change = { path: string; read?: { stamp: string; document: Document } };

/** Keeps the index of one vault up with its files: all of them once, then those that change. */
export class VaultWatch implements Disposable {
  /** Notes that could not be read, and why. */
  readonly problems = new Map<string, string>();
  private readonly dirty = new Set<string>();
  /** Path prefixes under which indexed notes may have gone. */
  private readonly doubted = new Set<string>(['']);
  private readonly tree: TreeWatch;
  private isScanning = true;
  private isDraining = false;
  private isDisposed = false;

  constructor(
    private readonly parts: Parts,
    private readonly vault: string,
    readonly folder: string,
  ) {
    const mayEnter = (path: string): boolean =>
      !isHidden(pathIn(folder, path)) && lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
    this.tree = new TreeWatch(folder, MAX_DEPTH, (path) => this.noticed(pathIn(folder, path)), mayEnter);
    this.tree
      .scan()
      .catch((error: unknown) => void this.problems.set('.', errorMessage(error)))
      .finally(() => ((this.isScanning = false), this.drain()));
  }

  get pending(): number {
    return this.dirty.size + Number(this.isScanning || this.isDraining);
  }

  dispose(): void {
    this.isDisposed = true;
    this.tree.dispose();
  }

  private noticed(path: string): void {
    if (isHidden(path)) return;
    if (NOTE_ENDING.test(path)) this.dirty.add(path);
    // It may be a folder that has been moved or removed.
    else if (!this.isScanning) this.doubted.add(`${path}/`);
    this.drain();
  }

  private drain(): void {
    if (this.isDraining) return;
    this.isDraining = true;
    this.work().catch(logFailure);
  }

  private async work(): Promise<void> {
    try {
      await giveWay();
      while (!this.isDisposed && this.dirty.size + this.doubted.size > 0) {
        const [prefix] = this.doubted;
        if (prefix === undefined) this.writeSlice();
        else await this.lookForGone(prefix);
        await giveWay();
      }
    } finally {
      this.isDraining = false;
      this.parts.onChange();
    }
  }

  private async lookForGone(prefix: string): Promise<void> {
    this.doubted.delete(prefix);
    for (let after = ''; !this.isDisposed; await giveWay()) {
      const paths = this.parts.index.paths(this.vault, prefix, after, PAGE);
      for (const path of paths) if (prefix || !noteStamp(this.folder, path)) this.dirty.add(path);
      if (paths.length < PAGE) return;
      after = paths.at(-1) ?? '';
    }
  }

  private writeSlice(): void {
    const { store, index, onChange } = this.parts;
    const changes: Change[] = [];
    const deadline = performance.now() + SLICE_MS;
    for (const path of this.dirty) {
      this.dirty.delete(path);
      this.problems.delete(path);
      if (noteStamp(this.folder, path) !== index.stampOf(this.vault, path)) changes.push(this.read(path));
      if (performance.now() > deadline) break;
    }
    if (changes.length === 0) return;
    store.transaction(() => {
      for (const { path } of changes) index.remove(this.vault, path);
      for (const { path, read } of changes) if (read) index.put(this.vault, path, read.stamp, read.document);
    });
    onChange();
  }

  private read(path: string): Change {
    try {
      const file = noteStamp(this.folder, path) && readNoteFile(this.folder, path);
      // What a link leads to is indexed under its own name.
      if (!file || file.path !== path) return { path };
      return { path, read: { stamp: file.stamp, document: this.parts.markdown().readDocument(file.bytes) } };
    } catch (error) {
      this.problems.set(path, errorMessage(error));
      return { path };
    }
  }
}
