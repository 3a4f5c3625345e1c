import type { Environment } from '../platform/environment';
import { isWithin } from '../platform/paths';
import { worktreeIs } from '../protocol/errors';
import { Records } from '../store/records';
import type { Store } from '../store/store';

/** Where a worktree comes from. */
export interface Source {
  project: string;
  /** The git folder that all of the project's checkouts share. */
  repository: string;
  /** The top of the caller's checkout, and the caller's directory within it. */
  top: string;
  subfolder: string;
  /** Null if HEAD was detached. */
  base: string | null;
  commit: string;
}

/** The worktree itself, or one of its submodules. Each is a linked worktree of its own repository. */
export interface Checkout {
  /** Within the worktree, with forward slashes; empty for its top. */
  folder: string;
  repository: string;
  commit: string;
  /** How it stood when it was deleted with its work saved. */
  saved?: { branch: string; head: string; wasOn: string | null; snapshot: string };
}

export interface WorktreeRecord extends Source {
  id: string;
  sessionId: string;
  path: string;
  slug: string;
  /** Null until a free name has been found. */
  branch: string | null;
  port: number;
  state: 'making' | 'setting-up' | 'ready' | 'removing' | 'removed';
  /** It has been made before, so its branch may hold work. */
  isRemade: boolean;
  checkouts: Checkout[];
  /** An approved command, to run once it is made. */
  setup: string | null;
  setupJob: string | null;
  /** The ignored files and folders that copying and setup left, which can be made again. */
  provided: { at: number; entries: string[] };
  notes: string[];
}

export class WorktreeStore extends Records<string, WorktreeRecord> {
  constructor(store: Store) {
    super(store, { name: 'worktrees', key: 'id', keyOf: ({ id }) => id });
  }

  holding(folder: string): WorktreeRecord | undefined {
    return this.all().find(({ path }) => isWithin(folder, path));
  }

  checkReady(folder: string): void {
    const worktree = this.holding(folder);
    if (!worktree || worktree.state === 'ready') return;
    const branch = worktree.branch ?? worktree.slug;
    if (worktree.state === 'making' || worktree.state === 'setting-up')
      throw worktreeIs(branch, 'is still being set up');
    throw worktreeIs(branch, `has been deleted. Bring it back with "vela worktrees recreate ${branch}"`);
  }

  /** For whatever starts in this folder. */
  variablesAt(folder: string): Environment {
    const worktree = this.holding(folder);
    return worktree ? { VELA_PORT: String(worktree.port), VELA_SOURCE: worktree.top } : {};
  }
}
