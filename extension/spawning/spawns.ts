import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { nameFrom } from '../conversations/revision';
import type { Environment } from '../platform/environment';
import { errorCode } from '../platform/failures';
import { oneLine } from '../platform/plainText';
import type { Role, SpawnWish, SubjectOf } from '../protocol/approval';
import * as errors from '../protocol/errors';
import type { WorktreeMode } from '../protocol/workflow';
import type { ApprovalRecord, Approvals } from '../sessions/approvals';
import { fieldsOf, type Launcher, type Plan } from '../sessions/launcher';
import { existingFolder, projectOf } from '../sessions/projects';
import type { Requesters } from '../sessions/requesters';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { StoredSettings } from '../sessions/settings';
import type { Store } from '../store/store';
import { plannerPrompt } from '../workflows/instructions';
import { newTask } from '../workflows/workflow';
import type { WorkflowStore } from '../workflows/workflowStore';
import { sourceAt } from '../worktrees/checkouts';
import type { Setups } from '../worktrees/setups';
import type { Starter } from '../worktrees/starter';
import type { Worktrees } from '../worktrees/worktrees';
import type { Source, WorktreeStore } from '../worktrees/worktreeStore';

const PLANNER_NAME_LENGTH = 54;
const MAKING_MS = 3_600_000;

/** A wish that can be honoured. Nothing has been created for it yet. */
export interface Prepared {
  plan: Plan;
  /** For a workflow, in which `plan` is the planner's. */
  flow: { executor: Plan; isSplit: boolean } | undefined;
  mode: WorktreeMode;
  source: Source | null;
  /** The project's command, and whether this spawn would run it. */
  setup: string | null;
  runsSetup: boolean;
}

interface Parts {
  store: Store;
  settings: StoredSettings;
  sessions: Sessions;
  launcher: Launcher;
  requesters: Requesters;
  approvals: Approvals;
  setups: Setups;
  starter: Starter;
  worktrees: Worktrees;
  worktreeStore: WorktreeStore;
  workflowStore: WorkflowStore;
}

/** Starts a session, in a worktree or not, by itself or as a workflow's planner; at once, or from a card. */
export class Spawns {
  constructor(private readonly parts: Parts) {
    parts.approvals.handle('spawn', { accept: (approval) => this.accept(approval) });
  }

  async prepare(wish: SpawnWish, parent: SessionRecord | undefined, env: Environment): Promise<Prepared> {
    const { launcher, sessions, settings, setups } = this.parts;
    const { task, name, view, cwd, workflow } = wish;
    if (!task.trim() && (parent || workflow))
      throw errors.usage('the task is empty. Say what the new session should do.');
    const planFor = ({ agent, model, effort }: Role, own = {}): Promise<Plan> =>
      launcher.plan({
        parent,
        env,
        cwd,
        view,
        agent: agent || undefined,
        model: model || undefined,
        effort: effort || undefined,
        ...own,
      });
    const [plan, executor] = await Promise.all([
      planFor(wish, { task: task.trim() ? task : undefined, name }),
      workflow && planFor(workflow.executor),
    ]);
    for (const role of executor ? [plan, executor] : [])
      if (!(await launcher.canBeTold(fieldsOf(role), env)))
        throw errors.onlyInChat(role.driver.title, 'take part in a workflow');
    const { maxDepth } = settings.current.spawn;
    if (workflow && sessions.lineage(parent?.id ?? null).length + 1 > maxDepth) throw errors.tooDeep(maxDepth);

    const wanted = wish.worktrees ?? (workflow?.isSplit ? 'each' : 'none');
    const source =
      wanted === 'none'
        ? null
        : await sourceAt(plan.cwd, plan.project, env).catch((error: unknown) => {
            if (wish.worktrees === null && errorCode(error) === 'no-repository') return null;
            throw error;
          });
    const setup = setups.commandOf(plan.project);
    return {
      ...{ plan, source, setup, mode: source ? wanted : 'none' },
      flow: workflow && executor ? { executor, isSplit: workflow.isSplit } : undefined,
      runsSetup: source !== null && setup !== null && !wish.skipsSetup,
    };
  }

  /** Resolves once the session exists for good, which is when its worktree has been made. Safe to repeat. */
  async begin(requestId: string, prepared: Prepared): Promise<SessionRecord> {
    const { launcher, sessions, starter, worktreeStore } = this.parts;
    if (!prepared.source && !prepared.flow) return launcher.start(requestId, prepared.plan, {});
    const session = sessions.createdBy(requestId) ?? this.record(requestId, prepared);
    const settled = new AbortController();
    const isMade = (): boolean => ![undefined, 'making'].includes(worktreeStore.holding(session.cwd)?.state);
    await Promise.race([
      starter.finish(session.id),
      worktreeStore.changed.until(isMade, MAKING_MS, settled.signal),
    ]).finally(() => settled.abort());
    return session;
  }

  /** Resolves once its agent has started. */
  async finish(id: string, env: Environment): Promise<SessionRecord> {
    const { launcher, sessions, starter } = this.parts;
    const session = sessions.get(id);
    if (!session) throw errors.unknownSession(id);
    if (session.reason === 'setup-failed') throw new errors.UserError(session.reason, session.detail ?? '');
    return session.reason === 'preparing' ? starter.finish(id) : launcher.rejoin(session, env, {});
  }

  /** A card for the user to fill in. */
  async compose(id: string, folder: string, isWorkflow: boolean, agent: string): Promise<void> {
    const { approvals, setups } = this.parts;
    const cwd = await existingFolder(folder);
    const role = { agent, model: '', effort: '' };
    const wish: SpawnWish = {
      ...{ ...role, task: '', name: '', cwd, skipsSetup: false },
      worktrees: isWorkflow ? null : 'each',
      workflow: isWorkflow ? { executor: role, isSplit: true } : null,
    };
    approvals.open(id, null, { kind: 'spawn', wish, setup: setups.commandOf(await projectOf(cwd)), reach: null });
  }

  private async accept({ id, callerId, subject }: ApprovalRecord<SubjectOf<'spawn'>>): Promise<string> {
    const { approvals, requesters, sessions, setups } = this.parts;
    const env = await requesters.environmentOf(callerId);
    const earlier = sessions.createdBy(id);
    if (earlier) return (earlier.reason === 'preparing' ? earlier : await this.finish(earlier.id, env)).id;
    const parent = sessions.get(callerId);
    const prepared = await this.prepare(
      { ...subject.wish, cwd: resolve(parent?.cwd ?? '', subject.wish.cwd) },
      parent,
      env,
    );
    const { setup, runsSetup, plan } = prepared;
    if (runsSetup && setup !== null && setup !== subject.setup) {
      approvals.update(id, { subject: { ...subject, setup } });
      throw errors.usage('The setup command is not the one that was shown. Read it, and start again.');
    }
    if (runsSetup && setup !== null) setups.approve(plan.project, setup);
    return (await this.begin(id, prepared)).id;
  }

  private record(requestId: string, { plan, flow, mode, source, setup: command, runsSetup }: Prepared): SessionRecord {
    const { store, launcher, requesters, worktrees, workflowStore } = this.parts;
    const id = randomUUID();
    const fields = fieldsOf(plan);
    const name = plan.name ?? nameFrom(plan.task ?? '');
    const setup = runsSetup ? command : null;
    requesters.remember(id, plan.env);
    return store.transaction(() => {
      const worktree = source && worktrees.record(source, flow && mode === 'each' ? `plan ${name}` : name, id, setup);
      const cwd = worktree ? resolve(worktree.path, worktree.subfolder) : plan.cwd;
      if (!flow) return launcher.record({ ...fields, id, requestId, cwd });
      const workflowId = randomUUID();
      const workflow = workflowStore.put({
        ...{
          id: workflowId,
          name,
          plannerId: id,
          isSplit: flow.isSplit,
          tasks: [newTask(workflowId, name)],
          steps: {},
        },
        ...{ mode, source, setup, executor: { ...fieldsOf(flow.executor), cwd } },
      });
      const task = plannerPrompt(workflow, mode, plan.task ?? '');
      return launcher.record({
        ...fields,
        id,
        requestId,
        cwd,
        task,
        name: `Plan: ${oneLine(name, PLANNER_NAME_LENGTH)}`,
      });
    });
  }
}
