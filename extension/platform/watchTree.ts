import { watch, type FSWatcher } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { errorCode, isMissing } from './failures';
import { logFailure } from './log';
import type { Disposable } from './signal';
import { watchFolder } from './watchPath';

/** Linux has a limited number of watches, which the editor needs too. */
const MAX_WATCHES = 4000;
/** Only for a tree that could not be watched whole. */
const RESCAN_MS = 60_000;
/** Elsewhere one watch covers a tree. On Linux Node would emulate that with a watch on every file. */
const watchesEachFolder = process.platform === 'linux';

/** Reports the files under a folder, and then each that changes. It does nothing while nothing changes. */
export class TreeWatch implements Disposable {
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly rootWatch: Disposable;
  private rescan: NodeJS.Timeout | undefined;
  private isDisposed = false;

  constructor(
    private readonly root: string,
    private readonly depth: number,
    private readonly onFile: (path: string) => void,
    private readonly mayEnter: (folder: string) => boolean = () => true,
  ) {
    this.rootWatch = watchFolder(root, (name) =>
      this.noticed(name === undefined ? root : join(root, name), name === undefined ? 0 : 1, true),
    );
  }

  scan(): Promise<void> {
    return this.walk(this.root, 0);
  }

  dispose(): void {
    this.isDisposed = true;
    this.rootWatch.dispose();
    clearTimeout(this.rescan);
    for (const watcher of this.watchers.values()) watcher.close();
  }

  private noticed(path: string, level: number, mayBeFolder: boolean): void {
    if (level > 0) this.onFile(path);
    if (!mayBeFolder || level > this.depth) return;
    const look = async (): Promise<void> => {
      const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
      // A folder that was removed, and perhaps made again, has left its old watch deaf.
      this.watchers.get(path)?.close();
      this.watchers.delete(path);
      if (isFolder) await this.walk(path, level);
    };
    look().catch(logFailure);
  }

  private async walk(folder: string, level: number): Promise<void> {
    if (this.isDisposed || !this.mayEnter(folder)) return;
    // Watch first, so that nothing falls between the listing and the watch.
    if (watchesEachFolder ? level > 0 : level === 0 && this.depth > 0) this.watch(folder, level);
    const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
      if (isMissing(error) || errorCode(error) === 'EACCES') return [];
      throw error;
    });
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (!entry.isDirectory()) this.onFile(path);
      if (level < this.depth && (entry.isDirectory() || entry.isSymbolicLink())) await this.walk(path, level + 1);
    }
  }

  private watch(folder: string, level: number): void {
    if (this.watchers.has(folder)) return;
    try {
      if (this.watchers.size >= MAX_WATCHES) return this.scanLater();
      const watcher = watch(folder, { persistent: false, recursive: !watchesEachFolder }, (event, name) => {
        if (name) this.noticed(join(folder, name), level + name.split(sep).length, event === 'rename');
      });
      this.watchers.set(
        folder,
        watcher.on('error', () => this.scanLater()),
      );
    } catch (error) {
      if (!isMissing(error)) this.scanLater();
    }
  }

  private scanLater(): void {
    this.rescan ??= setTimeout(() => {
      this.rescan = undefined;
      this.scan().catch(logFailure);
    }, RESCAN_MS).unref();
  }
}
