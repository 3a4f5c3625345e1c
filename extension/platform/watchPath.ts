import { existsSync, watch, type FSWatcher } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Disposable } from './signal';

/** Only for a system that has run out of watches. */
const POLL_MS = 500;

/**
 * Calls back when an entry of the folder changes, with its name if that is known.
 * The folder need not exist yet: until it does, its nearest ancestor is watched instead.
 */
export function watchFolder(folder: string, onChange: (name: string | undefined) => void): Disposable {
  let watcher: FSWatcher | undefined;
  let timer: NodeJS.Timeout | undefined;

  function stop(): void {
    watcher?.close();
    clearTimeout(timer);
  }

  function restart(): void {
    stop();
    start();
    if (existsSync(folder)) onChange(undefined);
  }

  function start(): void {
    let watched = folder;
    let awaited: string | undefined;
    while (!existsSync(watched) && dirname(watched) !== watched) [watched, awaited] = [dirname(watched), watched];
    try {
      watcher = watch(watched, { persistent: false }, (event, name) => {
        if (awaited) return existsSync(awaited) || !existsSync(watched) ? restart() : undefined;
        // A folder reports its own removal under its own name.
        if (event === 'rename' && name === basename(folder)) return restart();
        onChange(name ?? undefined);
      }).on('error', restart);
      if (awaited && existsSync(awaited)) timer = setTimeout(restart).unref();
    } catch {
      timer = setTimeout(restart, POLL_MS).unref();
    }
  }

  start();
  return { dispose: stop };
}

export function watchFile(path: string, onChange: () => void): Disposable {
  return watchFolder(dirname(path), (name) => (name ?? basename(path)) === basename(path) && onChange());
}
