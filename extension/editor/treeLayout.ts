import type { Schedule } from '../protocol/schedule';
import type { SessionStatus } from '../protocol/session';
import { isOver } from '../protocol/wording';
import type { WorkflowStatus } from '../protocol/workflow';
import type { Worktree } from '../protocol/worktree';

const RECENT_MS = 24 * 60 * 60 * 1000;
export const PAGE_SIZE = 100;

export type GroupKind = 'project' | 'history' | 'scheduler' | 'dreaming' | 'archived' | 'trash';

export interface Group {
  kind: GroupKind;
  /** Empty for the groups that span projects. */
  project: string;
  sessions: number;
  messages: number;
  tokens: number;
  hasLive: boolean;
}

/** The tree's shape. A node is named by the id of its session, job, task, worktree or schedule, or by its group's key. */
export interface Layout {
  roots: string[];
  groups: Map<string, Group>;
  children: Map<string, string[]>;
}

/** Whether a change moves a session in the tree, as against only changing its row. */
export const movesInTree = (before: SessionStatus | undefined, after: SessionStatus | undefined): boolean =>
  (['live', 'parentId', 'project', 'archived', 'deleted'] as const).some(
    (field) => before?.[field] !== after?.[field],
  ) || before?.jobs.map(({ id }) => id).join() !== after?.jobs.map(({ id }) => id).join();

const shelfOf = ({ deleted, archived, kind }: SessionStatus): GroupKind =>
  deleted ? 'trash' : archived ? 'archived' : kind === 'interactive' ? 'project' : kind;

const AFTER_PROJECTS: GroupKind[] = ['scheduler', 'dreaming', 'archived', 'trash'];

/**
 * Projects, each with the sessions in use and then its history; then schedules, reviews, the archive and the Trash.
 * `rank` orders the sessions in use, so that rows do not jump about as their agents work.
 */
export function layOut(
  sessions: SessionStatus[],
  { workflows, worktrees, schedules }: { workflows: WorkflowStatus[]; worktrees: Worktree[]; schedules: Schedule[] },
  rank: (session: SessionStatus) => number,
  isHere: (project: string) => boolean,
  now = Date.now(),
): Layout {
  const layout: Layout = { roots: [], groups: new Map(), children: new Map() };
  const byId = new Map(sessions.map((session) => [session.id, session]));
  const parentOf = (session: SessionStatus): SessionStatus | undefined => {
    const parent = byId.get(session.parentId ?? '');
    // What a scheduled run starts stays under it.
    const isOfRun = parent && shelfOf(parent) === 'scheduler' && shelfOf(session) === 'project';
    return parent && (isOfRun || shelfOf(parent) === shelfOf(session)) ? parent : undefined;
  };
  const rootOf = (session: SessionStatus): SessionStatus => {
    const parent = parentOf(session);
    return parent ? rootOf(parent) : session;
  };
  const addChild = (parent: string, child: string): void => {
    if (!layout.children.get(parent)?.push(child)) layout.children.set(parent, [child]);
  };
  for (const { id, jobs } of sessions) for (const job of jobs) addChild(id, job.id);
  const groupOf = (kind: GroupKind, project: string): [string, Group] => {
    const key = `${kind} ${project}`;
    const group = layout.groups.get(key) ?? { kind, project, sessions: 0, messages: 0, tokens: 0, hasLive: false };
    layout.groups.set(key, group);
    return [key, group];
  };
  const count = (kind: GroupKind, project: string, session: SessionStatus): string => {
    const [key, group] = groupOf(kind, project);
    group.sessions += 1;
    group.messages += session.messages;
    group.tokens += session.tokens;
    group.hasLive ||= session.live;
    return key;
  };

  // A session that Vela has run has a reason for having ended; one found in an agent's history has none.
  const since = new Date(now - RECENT_MS).toISOString();
  const planners = new Set(workflows.filter((each) => !isOver(each)).map(({ plannerId }) => plannerId));
  const inUse = new Set(
    sessions
      .filter(
        (each) =>
          each.live ||
          each.kind === 'dreaming' ||
          each.jobs.length > 0 ||
          planners.has(each.id) ||
          (each.reason !== null && each.lastActivity > since),
      )
      .map(rootOf),
  );
  // Work that has not come back is never put away with its session.
  for (const { id, sessionId, project, state } of worktrees) {
    const session = byId.get(sessionId);
    const isInView = session && shelfOf(session) === 'project' && inUse.has(rootOf(session));
    addChild(isInView || state === 'removed' ? sessionId : groupOf('project', project)[0], id);
  }
  // A task's executor stands for it, so only one that has none here gets a row of its own.
  for (const { plannerId, tasks } of workflows)
    for (const { id, executorId } of tasks) {
      const executor = byId.get(executorId ?? '');
      if (!executor || !parentOf(executor)) addChild(plannerId, id);
    }
  const scheduleOfRun = new Map(schedules.flatMap(({ id, runs }) => runs.map((run) => [run, id] as const)));
  for (const { id } of schedules) addChild(groupOf('scheduler', '')[0], id);
  const latestFirst = sessions.toSorted((a, b) => (a.lastActivity < b.lastActivity ? 1 : -1));
  const current = latestFirst.filter((session) => inUse.has(rootOf(session))).sort((a, b) => rank(b) - rank(a));
  for (const session of [...current, ...latestFirst.filter((each) => !inUse.has(rootOf(each)))]) {
    const root = rootOf(session);
    const shelf = shelfOf(root);
    let key = count(shelf, shelf === 'project' ? root.project : '', session);
    if (shelf === 'project' && !inUse.has(root)) {
      if (!layout.groups.has(`history ${root.project}`)) addChild(key, `history ${root.project}`);
      key = count('history', root.project, session);
    }
    if (shelf === 'scheduler') key = scheduleOfRun.get(root.id) ?? key;
    addChild(parentOf(session)?.id ?? key, session.id);
  }

  const order = ({ kind, project }: Group): number =>
    kind === 'project' ? (isHere(project) ? 0 : 1) : 2 + AFTER_PROJECTS.indexOf(kind);
  layout.roots = [...layout.groups]
    .filter(([, { kind }]) => kind !== 'history')
    .sort(([, a], [, b]) => order(a) - order(b))
    .map(([key]) => key);
  return layout;
}
