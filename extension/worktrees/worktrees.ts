import getPort from 'get-port';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import untildify from 'untildify';
import { Attempts } from '../platform/attempts';
import type { Environment } from '../platform/environment';
import { killTree } from '../platform/killTree';
import { logFailure } from '../platform/log';
import type { Paths } from '../platform/paths';
import * as errors from '../protocol/errors';
import type { Catalogue } from '../sessions/catalogue';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { StoredSettings } from '../sessions/settings';
import { openCheckouts } from './checkouts';
import { freeBranch, tryGit } from './git';
import { ignoredEntries } from './ignoredFiles';
import { inRepository, makeCheckouts, planCheckouts, removeCheckouts } from './making';
import type { Setups } from './setups';
import type { Source, WorktreeRecord, WorktreeStore } from './worktreeStore';

const SLUG_LENGTH = 40;
/** Below the ports that systems hand out by themselves, and ten apart for a project that needs several. */
const PORTS = Array.from({ length: 1000 }, (_, index) => 21_000 + index * 10);

interface Parts {
  paths: Paths;
  settings: StoredSettings;
  sessions: Sessions;
  catalogue: Catalogue;
  worktreeStore: WorktreeStore;
  setups: Setups;
}

function slugOf(name: string): string {
  const words = name
    .normalize('NFC')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['work'];
  const whole = [...words.join('-')];
  const start = whole.slice(0, SLUG_LENGTH + 1).join('');
  return whole.length > SLUG_LENGTH ? start.replace(/-[^-]*$/, '') : start;
}

/** Makes worktrees. Each is recorded before it exists, so that whatever a crash leaves can be found and made anew. */
export class Worktrees {
  private readonly rising = new Attempts<void>();
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(private readonly parts: Parts) {
    parts.sessions.changed.subscribe(({ after }) => after || this.forgetOrphans());
  }

  /** Finishes the deletions that the last server began. */
  recover(): void {
    for (const worktree of this.parts.worktreeStore.all())
      if (worktree.state === 'removing') this.inTurn(worktree, () => this.clearAway(worktree)).catch(logFailure);
  }

  record(source: Source, name: string, sessionId: string, setup: string | null): WorktreeRecord {
    const { worktreeStore, settings, paths } = this.parts;
    const root = untildify(settings.current.worktree.folder) || paths.worktrees;
    const folder = resolve(homedir(), root, basename(source.project));
    try {
      mkdirSync(folder, { recursive: true });
    } catch (error) {
      throw errors.worktreeFailed(error);
    }
    const slug = slugOf(name);
    let path = join(realpathSync.native(folder), slug);
    for (let count = 2; existsSync(path) || worktreeStore.holding(path); count++)
      path = join(realpathSync.native(folder), `${slug}-${count}`);
    return worktreeStore.put({
      ...{ ...source, id: randomUUID(), sessionId, path, slug, setup, branch: null, port: 0, state: 'making' },
      ...{ isRemade: false, checkouts: [], setupJob: null, provided: { at: 0, entries: [] }, notes: [] },
    });
  }

  /** By its id, branch or folder, or by a session that works in it. */
  resolve(reference: string, cwd: string, caller: SessionRecord | undefined): WorktreeRecord {
    const { worktreeStore, catalogue } = this.parts;
    const named = worktreeStore
      .all()
      .filter(({ id, branch }) => [id, branch].includes(reference) || branch === `vela/${reference}`);
    if (named.length > 1)
      throw errors.usage(
        `several projects have ${reference}. Give its folder: ${named.map(({ path }) => path).join(', ')}.`,
      );
    const path = resolve(cwd, reference);
    const byPath = existsSync(path)
      ? worktreeStore.holding(realpathSync.native(path))
      : worktreeStore.all().find((each) => each.path === path);
    const bySession = (): WorktreeRecord | undefined =>
      /^\.|^vela\//.test(reference) ? undefined : worktreeStore.holding(catalogue.resolve(reference, caller).cwd);
    const found = named[0] ?? byPath ?? bySession();
    if (!found) throw errors.unknownWorktree(reference);
    return found;
  }

  /** Takes a recorded worktree to `ready`. If it cannot be made, nothing of it is left. Callers share one attempt. */
  bringUp(id: string, env: Environment): Promise<void> {
    return this.rising.share(id, () => this.rise(id, env));
  }

  /** One change to a repository at a time: two that git makes at once trip over each other's files. */
  inTurn<T>({ repository }: WorktreeRecord, work: () => Promise<T>): Promise<T> {
    const done = (this.turns.get(repository) ?? Promise.resolve()).then(work, work);
    this.turns.set(
      repository,
      done.catch(() => undefined),
    );
    return done;
  }

  async clearAway(worktree: WorktreeRecord): Promise<void> {
    const { worktreeStore } = this.parts;
    worktreeStore.update(worktree.id, { state: 'removing' });
    await removeCheckouts(worktree);
    worktreeStore.update(worktree.id, { state: 'removed' });
    this.forgetOrphans();
  }

  private current(id: string): WorktreeRecord {
    const worktree = this.parts.worktreeStore.get(id);
    if (!worktree) throw errors.unknownWorktree(id);
    return worktree;
  }

  private async rise(id: string, env: Environment): Promise<void> {
    const { worktreeStore, setups } = this.parts;
    if (this.current(id).state === 'making') await this.inTurn(this.current(id), () => this.makeOrUndo(id, env));
    const worktree = this.current(id);
    if (worktree.state !== 'setting-up') return;
    const failure = await setups.run(worktree, env);
    const [top] = await openCheckouts(worktree, env);
    const entries = top ? await ignoredEntries(top).catch(() => []) : [];
    worktreeStore.update(id, { state: 'ready', provided: { at: Date.now(), entries } });
    if (failure) throw failure;
  }

  private async makeOrUndo(id: string, requester: Environment): Promise<void> {
    const { worktreeStore } = this.parts;
    const env = { ...requester, VELA_MAKING: id };
    try {
      if (this.current(id).checkouts.length > 0) await this.undo(id, env);
      await this.make(id, env);
    } catch (error) {
      // A server that has stepped down stops here, and the next one goes on.
      worktreeStore.update(id, { notes: [] });
      await this.undo(id, env).catch(logFailure);
      if (this.current(id).isRemade) worktreeStore.update(id, { state: 'removed' });
      else worktreeStore.remove(id);
      throw errors.worktreeFailed(error);
    }
  }

  private async make(id: string, env: Environment): Promise<void> {
    const { worktreeStore, setups } = this.parts;
    const worktree = this.current(id);
    const others = worktreeStore.all().filter((each) => each.id !== id && each.state !== 'removed');
    const exclude = others.map(({ port }) => port);
    const [branch, port] = await Promise.all([
      worktree.isRemade && worktree.branch
        ? worktree.branch
        : freeBranch(inRepository(worktree.repository, env), `vela/${basename(worktree.path)}`),
      getPort({ port: [...(worktree.port ? [worktree.port] : []), ...PORTS], exclude, host: '127.0.0.1' }),
    ]);
    worktreeStore.update(id, { branch, port, checkouts: await planCheckouts(worktree, branch, env) });
    const notes = await makeCheckouts(this.current(id), setups.settingsOf(worktree.project).include, env);
    const checkouts = this.current(id).checkouts.map((checkout) => ({ ...checkout, saved: undefined }));
    const setupJob = worktree.setup === null ? null : randomUUID().replaceAll('-', '').slice(0, 16);
    worktreeStore.update(id, { state: 'setting-up', notes, checkouts, setupJob });
  }

  /** The git of a server that was killed may still be writing. */
  private async undo(id: string, env: Environment): Promise<void> {
    const worktree = this.current(id);
    const { repository, branch, commit, isRemade, checkouts } = worktree;
    if (checkouts.length === 0) return;
    await killTree({ root: undefined, mark: `VELA_MAKING=${id}` });
    await removeCheckouts(worktree);
    if (!isRemade) await tryGit(inRepository(repository, env), 'update-ref', '-d', `refs/heads/${branch}`, commit);
  }

  /** A deleted worktree is remembered so that its session can have it back. */
  private forgetOrphans(): void {
    const { worktreeStore, sessions } = this.parts;
    for (const { id, state, sessionId } of worktreeStore.all())
      if (state === 'removed' && !sessions.get(sessionId)) worktreeStore.remove(id);
  }
}
