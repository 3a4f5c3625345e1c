import { Signal, type Disposable } from '../platform/signal';
import type { ChangedFile, Worktree } from '../protocol/worktree';
import type { Sessions } from '../sessions/sessions';
import type { Windows } from '../sessions/windows';
import { changesOf } from './changes';
import type { WorktreeRecord, WorktreeStore } from './worktreeStore';

const SETTLE_MS = 300;
/** While an agent works there. Otherwise a worktree is looked at only when something has happened. */
const WORKING_LOOK_MS = 30_000;
const FOCUS_LOOK_MS = 10_000;
const MAX_NAMED_FILES = 10;

interface Parts {
  sessions: Sessions;
  windows: Windows;
  worktreeStore: WorktreeStore;
}

/** Knows which files each worktree has changed, and so where siblings will collide. */
export class Overview implements Disposable {
  readonly changed = new Signal<void>();
  private readonly files = new Map<string, Set<string>>();
  private readonly due = new Map<string, { timer: NodeJS.Timeout; delayMs: number }>();
  private looking: Promise<unknown> = Promise.resolve();
  private lookedAtAll = 0;
  private isDisposed = false;

  constructor(private readonly parts: Parts) {
    const { sessions, windows, worktreeStore } = parts;
    worktreeStore.changed.subscribe(({ before, after }) => {
      if (after?.state === 'ready') this.lookSoon(after.id, SETTLE_MS);
      else this.files.delete(before?.id ?? '');
      this.changed.emit();
    });
    sessions.changed.subscribe(({ before, after }) => {
      const worktree = after && before && before.turn !== after.turn ? worktreeStore.holding(after.cwd) : undefined;
      if (worktree) this.lookSoon(worktree.id, after?.turn === 'working' ? WORKING_LOOK_MS : SETTLE_MS);
    });
    // A person may have edited or merged by hand.
    windows.changed.subscribe(() => Date.now() - this.lookedAtAll > FOCUS_LOOK_MS && this.lookAtAll());
  }

  describe(worktree: WorktreeRecord): Worktree {
    const { id, path, slug, branch, base, commit, port, project, sessionId, state, setupJob, notes } = worktree;
    const own = this.files.get(id);
    const overlaps = this.parts.worktreeStore.all().flatMap((other) => {
      const theirs = other.id !== id && other.repository === worktree.repository ? this.files.get(other.id) : undefined;
      const files = own && theirs ? [...own].filter((file) => theirs.has(file)) : [];
      return files.length > 0
        ? { branch: other.branch ?? '', files: files.slice(0, MAX_NAMED_FILES), count: files.length }
        : [];
    });
    return {
      ...{
        id,
        path,
        branch: branch ?? `vela/${slug}`,
        base: base ?? commit,
        commit,
        port,
        project,
        sessionId,
        setupJob,
        notes,
        overlaps,
      },
      state: state === 'removing' ? 'removed' : state,
      changedFiles: own?.size ?? null,
    };
  }

  /** Reads its changes now. */
  async look(worktree: WorktreeRecord): Promise<ChangedFile[]> {
    try {
      const changes = await changesOf(worktree);
      if (this.parts.worktreeStore.get(worktree.id)?.state === 'ready')
        this.files.set(worktree.id, new Set(changes.map(({ path }) => path)));
      return changes;
    } catch (error) {
      this.files.delete(worktree.id);
      throw error;
    } finally {
      this.changed.emit();
    }
  }

  lookAtAll(): void {
    if (this.parts.windows.all.length > 0) this.lookedAtAll = Date.now();
    for (const { id } of this.parts.worktreeStore.all()) this.lookSoon(id, SETTLE_MS);
  }

  dispose(): void {
    this.isDisposed = true;
    for (const { timer } of this.due.values()) clearTimeout(timer);
  }

  /** Only the tree shows this unasked, so with no window nothing is read. */
  private lookSoon(id: string, delayMs: number): void {
    const { windows, worktreeStore, sessions } = this.parts;
    const earlier = this.due.get(id);
    if (this.isDisposed || windows.all.length === 0 || (earlier && earlier.delayMs <= delayMs)) return;
    const lookNow = async (): Promise<void> => {
      this.due.delete(id);
      const worktree = worktreeStore.get(id);
      if (worktree?.state !== 'ready') return;
      // One that cannot be read shows no count, and whoever asks for its changes is told why.
      await this.look(worktree).catch(() => undefined);
      const isInUse = sessions
        .live()
        .some(({ turn, cwd }) => turn === 'working' && worktreeStore.holding(cwd)?.id === id);
      if (isInUse) this.lookSoon(id, WORKING_LOOK_MS);
    };
    clearTimeout(earlier?.timer);
    this.due.set(id, {
      delayMs,
      timer: setTimeout(() => void (this.looking = this.looking.then(lookNow)), delayMs).unref(),
    });
  }
}
