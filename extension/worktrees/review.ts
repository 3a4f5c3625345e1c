import { existsSync } from 'node:fs';
import type { Environment } from '../platform/environment';
import { isWithin } from '../platform/paths';
import { agentAtWork, worktreeIs } from '../protocol/errors';
import { isNothingLost } from '../protocol/wording';
import type { Merge, Removal } from '../protocol/worktree';
import type { Catalogue } from '../sessions/catalogue';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { Stopper } from '../sessions/stopper';
import { dropBranch, lossOf, saveWork } from './loss';
import { merge, type MergeWish } from './merging';
import type { Overview } from './overview';
import type { Setups } from './setups';
import type { Worktrees } from './worktrees';
import type { WorktreeRecord, WorktreeStore } from './worktreeStore';

export interface RemovalWish {
  isPreview: boolean;
  save: boolean;
  /** The mark of the loss that has been agreed to. */
  discard?: string;
  env: Environment;
}

interface Parts {
  sessions: Sessions;
  catalogue: Catalogue;
  stopper: Stopper;
  worktreeStore: WorktreeStore;
  worktrees: Worktrees;
  overview: Overview;
  setups: Setups;
}

/** The way back from a worktree: merging it, deleting it, and making it again. */
export class Review {
  constructor(private readonly parts: Parts) {}

  merge(
    worktree: WorktreeRecord,
    wish: Omit<MergeWish, 'checkQuiet'>,
    caller: SessionRecord | undefined,
  ): Promise<Merge> {
    const { worktrees, overview, sessions } = this.parts;
    // An agent that asks for the merge is waiting for it.
    const checkQuiet = (folder: string): void => this.checkQuiet(folder, sessions.agentOver(caller));
    return worktrees
      .inTurn(worktree, () => merge(worktree, { ...wish, checkQuiet }))
      .finally(() => overview.lookAtAll());
  }

  /** It goes only if nothing is lost, or all is saved, or exactly this loss has been agreed to. */
  remove(target: WorktreeRecord, { isPreview, save, discard, env }: RemovalWish): Promise<Removal> {
    const { worktrees, worktreeStore, overview, stopper } = this.parts;
    return worktrees.inTurn(target, async () => {
      const worktree = worktreeStore.get(target.id) ?? target;
      const { id, state, path, branch } = worktree;
      if (state === 'making' || state === 'setting-up')
        throw worktreeIs(branch ?? path, 'is still being set up. Stop its session first');
      if (state === 'removed') throw worktreeIs(branch ?? path, 'has been deleted already');
      this.checkQuiet(path, undefined);
      const report = (loss: Removal['loss'], isRemoved: boolean, kept: string[] = []): Removal => ({
        worktree: { ...overview.describe(worktree), ...(isRemoved && { state: 'removed' }) },
        ...{ loss, isRemoved, kept },
      });
      const mayGo = (loss: Removal['loss']): boolean =>
        isNothingLost(loss) || discard === loss.mark || (save && loss.unsavable.length === 0);
      let loss = await lossOf(worktree, env);
      if (isPreview || !mayGo(loss)) return report(loss, false);
      // An agent or its server may write as it ends.
      if ((await stopper.stop(this.agentsIn(path))).length > 0) loss = await lossOf(worktree, env);
      if (!mayGo(loss)) return report(loss, false);

      const checkouts = save ? await saveWork(worktree, env) : worktree.checkouts;
      worktreeStore.update(id, { checkouts });
      await worktrees.clearAway(worktree);
      const isBranchKept = await dropBranch(worktree, save || discard !== loss.mark, env);
      const saved = checkouts.flatMap(({ saved, folder }) =>
        saved ? saved.branch + (folder && ` (in ${folder})`) : [],
      );
      return report(loss, true, [...(isBranchKept ? [branch ?? ''] : []), ...saved]);
    });
  }

  /** In the same place, so that its sessions can resume. Only a setup command that has been approved runs. */
  async recreate({ id, state, project, branch, path, sessionId }: WorktreeRecord, env: Environment): Promise<void> {
    const { worktrees, worktreeStore, setups, sessions } = this.parts;
    if (state === 'ready' || state === 'removing') throw worktreeIs(branch ?? path, 'is there. Delete it first');
    if (state === 'removed') {
      if (existsSync(path)) throw worktreeIs(branch ?? path, `cannot be made while something else is at ${path}`);
      const command = setups.commandOf(project);
      const setup = command !== null && setups.isApproved(project, command) && sessions.get(sessionId) ? command : null;
      worktreeStore.update(id, { state: 'making', isRemade: true, setup });
    }
    await worktrees.bringUp(id, env);
  }

  private agentsIn(folder: string): SessionRecord[] {
    const { sessions, worktreeStore } = this.parts;
    // Worktrees may be kept inside a checkout, as under a home folder that is a repository.
    const own = worktreeStore.holding(folder)?.id;
    return sessions
      .all()
      .filter(
        ({ agent, cwd, found }) =>
          agent !== null && !found && isWithin(cwd, folder) && worktreeStore.holding(cwd)?.id === own,
      );
  }

  private checkQuiet(folder: string, except: SessionRecord | undefined): void {
    const { catalogue } = this.parts;
    const busy = this.agentsIn(folder)
      .filter(({ id }) => id !== except?.id)
      .map((session) => catalogue.status(session))
      .find(
        ({ state, reason, live, queued, paused }) =>
          ['preparing', 'starting'].includes(reason ?? '') ||
          state === 'working' ||
          state === 'asking' ||
          (live && queued > 0 && !paused),
      );
    if (busy) throw agentAtWork(busy.name, folder);
  }
}
