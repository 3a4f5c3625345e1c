import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { GRAPH_FOLDER } from '../protocol/graph';

/** File times move in ticks, so a second write this soon after the first may leave the same one. */
const TICK_MS = 20;
const UNSURE = NaN;
const MISSING = -1;
const NEVER_INDEXED = ['.git', '.codegraph', GRAPH_FOLDER];

function changeTime(path: string): number {
  try {
    return statSync(path).ctimeMs;
  } catch {
    return MISSING; // for whatever reason, the graph cannot read it either
  }
}

/**
 * When each file and folder of a checkout last changed. Comparing costs a `stat` each, and unlike a watcher
 * it cannot be late, run out of watches or miss what another machine writes.
 */
export class Snapshot {
  private readonly times = new Map<string, number>();

  constructor(
    private readonly root: string,
    private readonly scope: { ignores(path: string): boolean },
  ) {
    this.walk('');
  }

  /** For an indexed file that the walk does not reach: one that is tracked though ignored, or lies behind a link. */
  add(relative: string): void {
    const path = join(this.root, relative);
    if (this.times.has(path)) return;
    const time = changeTime(path);
    this.times.set(path, Math.abs(Date.now() - time) < TICK_MS ? UNSURE : time);
  }

  isCurrent(): boolean {
    for (const [path, time] of this.times) if (changeTime(path) !== time) return false;
    return true;
  }

  private walk(folder: string): void {
    this.add(folder);
    let entries;
    try {
      entries = readdirSync(join(this.root, folder), { withFileTypes: true });
    } catch {
      return; // its own time moves when it comes back or can be read
    }
    for (const entry of entries) {
      const path = folder + entry.name + (entry.isDirectory() ? '/' : '');
      // A name of dots alone makes the ignore rules throw.
      if (NEVER_INDEXED.includes(entry.name) || /^\.+$/.test(entry.name) || this.scope.ignores(path)) continue;
      if (entry.isDirectory()) this.walk(path);
      else this.add(path);
    }
  }
}
