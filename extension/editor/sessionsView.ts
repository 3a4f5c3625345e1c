import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { isWithin } from '../platform/paths';
import { plural } from '../platform/plainText';
import type { SessionStatus } from '../protocol/session';
import { flowText, isOver, queueText, REVIEW_OF, shortId, statistics } from '../protocol/wording';
import { stateIcon, stateText, tooltipOf } from './appearance';
import type { SessionChange, SessionModel } from './sessionModel';
import { layOut, movesInTree, PAGE_SIZE, type Group, type Layout } from './treeLayout';
import { sessionUri } from './unreadMarks';
import { workspaceFolders } from './windowState';
import { jobItem, scheduleItem, taskIcon, taskItem, taskText, worktreeItem } from './workItems';

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const MORE = 'more ';
const START = 'start ';
/** It has no arguments, because VS Code drops a click on a command that has some if the row has just been refreshed. */
const ACTIVATE = { command: 'vela.activateRow', title: 'Open' };
const REFRESH = { lookMs: 20, limitMs: 10_000 };
const CLOCK_MS = 60_000;
const GROUPS = {
  history: { label: 'History', icon: 'history' },
  scheduler: { label: 'Scheduler', icon: 'calendar' },
  dreaming: { label: 'Dreaming', icon: 'lightbulb' },
  archived: { label: 'Archived', icon: 'archive' },
  trash: { label: 'Trash', icon: 'trash' },
};

export const isProjectHere = (project: string): boolean =>
  workspaceFolders().some((folder) => isWithin(folder, project) || isWithin(project, folder));

/** The Sessions view. Its nodes are session ids and group keys. */
export class SessionsView implements vscode.TreeDataProvider<string>, vscode.Disposable {
  private readonly refreshed = new vscode.EventEmitter<string[] | undefined>();
  readonly onDidChangeTreeData = this.refreshed.event;
  private readonly view: vscode.TreeView<string>;
  private readonly subscriptions: vscode.Disposable;
  private readonly ranks = new Map<string, number>();
  private readonly pages = new Map<string, number>();
  private cached: Layout | undefined;

  constructor(private readonly model: SessionModel) {
    this.view = vscode.window.createTreeView('vela.sessions', { treeDataProvider: this, showCollapseAll: true });
    // Rows say how long ago, and yesterday's sessions move to the history.
    const clock = setInterval(() => this.view.visible && this.rebuild(), CLOCK_MS);
    this.subscriptions = vscode.Disposable.from(
      this.view,
      new vscode.Disposable(() => clearInterval(clock)),
      model.changed.subscribe((changes) => this.take(changes)),
      model.workChanged.subscribe((what) => (what === 'approvals' ? this.take([]) : this.rebuild())),
      vscode.commands.registerCommand(ACTIVATE.command, async () => this.activate(await this.selected())),
    );
  }

  getChildren(node?: string): string[] {
    if (node === undefined) return this.layout.roots;
    const children = this.layout.children.get(node) ?? [];
    const group = this.layout.groups.get(node);
    // With only a history there is no welcome view, and the buttons show only under the mouse.
    if (
      group?.kind === 'project' &&
      isProjectHere(group.project) &&
      children.every((child) => this.layout.groups.has(child))
    )
      return [START + node, ...children];
    const shown = group?.kind === 'project' ? Infinity : (this.pages.get(node) ?? 1) * PAGE_SIZE;
    return children.length > shown ? [...children.slice(0, shown), MORE + node] : children;
  }

  getTreeItem(node: string): vscode.TreeItem {
    const group = this.layout.groups.get(node);
    if (group) return { id: node, ...this.groupItem(group) };
    const session = this.model.get(node);
    if (session) return this.sessionItem(session);
    const schedule = this.model.schedule(node);
    if (schedule) return scheduleItem(schedule, this.layout.children.has(node));
    const [job, task, worktree] = [this.model.job(node)?.job, this.model.task(node), this.model.worktreeOf(node)];
    const item = job ? jobItem(job) : task ? taskItem(task) : worktree && worktreeItem(worktree);
    if (item) return { ...item, command: task ? undefined : ACTIVATE };
    if (node.startsWith(START))
      return { label: 'New Session…', iconPath: new vscode.ThemeIcon('add'), command: ACTIVATE };
    return { label: 'Show more…', iconPath: new vscode.ThemeIcon('ellipsis'), command: ACTIVATE };
  }

  resolveTreeItem(item: vscode.TreeItem, node: string): vscode.TreeItem {
    const session = this.model.get(node);
    if (!session) return item;
    const flow = this.model.task(node) ?? this.model.workflowPlannedBy(node);
    const about = flow && `${'tasks' in flow ? 'Workflow' : 'Task'} ${shortId(flow.id)}: ${flowText(flow)}`;
    return {
      ...item,
      tooltip: [tooltipOf(session, this.model.agentTitle(session.agent)), about, flow?.reason]
        .filter(Boolean)
        .join('\n'),
    };
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private get layout(): Layout {
    return (this.cached ??= layOut(this.model.all(), this.model, (session) => this.rankOf(session), isProjectHere));
  }

  /** While the tree is being refreshed, VS Code says that nothing is selected. */
  private async selected(): Promise<string | undefined> {
    for (let waitedMs = 0; this.view.selection.length === 0 && waitedMs < REFRESH.limitMs; waitedMs += REFRESH.lookMs)
      await sleep(REFRESH.lookMs);
    return this.view.selection[0];
  }

  private activate(node: string | undefined): void {
    if (node?.startsWith(START))
      return void vscode.commands.executeCommand('vela.newSession', node.slice(START.length));
    const worktree = this.model.worktrees.find(({ id }) => id === node);
    if (worktree && worktree.state !== 'ready') return;
    const command = this.model.job(node) ? 'vela.showJobLog' : worktree ? 'vela.showChanges' : 'vela.openSession';
    if (!node?.startsWith(MORE)) return void (node && vscode.commands.executeCommand(command, node));
    const parent = node.slice(MORE.length);
    this.pages.set(parent, (this.pages.get(parent) ?? 1) + 1);
    this.refreshed.fire([parent]);
  }

  private rankOf({ id, lastActivity }: SessionStatus): number {
    const rank = this.ranks.get(id) ?? Date.parse(lastActivity);
    this.ranks.set(id, rank);
    return rank;
  }

  private rebuild(): void {
    this.cached = undefined;
    this.refreshed.fire(undefined);
  }

  private take(changes: SessionChange[]): void {
    const value = this.model.needingPerson().length + this.model.approvals.length;
    this.view.badge = value > 0 ? { value, tooltip: `${value} waiting for you` } : undefined;
    void vscode.commands.executeCommand('setContext', 'vela.loaded', this.model.isLoaded);
    // A stopped session's figures count in its group's, so it too needs the whole tree.
    if (changes.some(({ before, after }) => movesInTree(before, after) || !after?.live)) this.rebuild();
    else if (changes.length > 0) this.refreshed.fire(changes.flatMap(({ after }) => after?.id ?? []));
  }

  private groupItem({ kind, project, sessions, messages, tokens, hasLive }: Group): vscode.TreeItem {
    if (kind === 'project') {
      const collapsibleState = hasLive || isProjectHere(project) ? Expanded : Collapsed;
      return {
        label: basename(project) || project,
        tooltip: project,
        iconPath: new vscode.ThemeIcon('root-folder'),
        contextValue: kind,
        collapsibleState,
      };
    }
    const counts: Partial<Record<Group['kind'], string>> = {
      scheduler: `${plural(this.model.schedules.length, 'schedule')}, ${plural(sessions, 'session')}`,
      dreaming: plural(sessions, 'review'),
    };
    const description = counts[kind] ?? `${plural(sessions, 'session')}, ${statistics(messages, tokens)}`;
    const { label, icon } = GROUPS[kind];
    return {
      label,
      description,
      tooltip: description,
      iconPath: new vscode.ThemeIcon(icon),
      contextValue: kind,
      collapsibleState: kind === 'scheduler' ? Expanded : Collapsed,
    };
  }

  /** Leaves out what the row above says. */
  private labelOf({ id, name, kind, archived, deleted }: SessionStatus): string {
    if (kind === 'interactive' || archived || deleted) return name;
    const above = kind === 'dreaming' ? REVIEW_OF : this.model.schedules.find(({ runs }) => runs.includes(id))?.name;
    return above && name.startsWith(`${above} `) ? name.slice(above.length + 1) : name;
  }

  private sessionItem(session: SessionStatus): vscode.TreeItem {
    const { id, name, agent, live, archived, deleted } = session;
    const children = this.layout.children.get(id) ?? [];
    const hasChildren = children.length > 0;
    // An agent's own subagents are detail; sessions that it started through us are not.
    const isExpanded = children
      .map((child) => this.model.get(child))
      .some((child) => !child || child.live || child.reason);
    const [workflow, task] = [this.model.workflowPlannedBy(id), this.model.task(id)];
    // While an executor is at rest, how its task stands says more.
    const showsTask = task && session.state !== 'working' && session.state !== 'asking' && task.state !== 'executing';
    const standing = [
      workflow && flowText({ ...workflow, round: 0 }),
      task && taskText(task),
      !showsTask && stateText(session),
    ]
      .filter(Boolean)
      .join(' · ');
    const traits = [
      'session',
      session.kind === 'dreaming' ? 'review' : agent ? 'agent' : 'shell',
      live || session.reason === 'preparing' ? 'live' : 'stopped',
      deleted ? 'deleted' : archived ? 'archived' : 'listed',
      session.resumable && 'resumable',
      children.some((child) => this.model.get(child) ?? this.model.task(child)) && 'parent',
      workflow && !isOver(workflow) && 'planner',
      task && !isOver(task) && 'task',
      session.paused && 'paused',
    ];
    return {
      // VS Code keeps a leaf collapsed when it gains children, unless it becomes another item.
      id: isExpanded ? `${id} expanded` : id,
      label: this.labelOf(session),
      resourceUri: sessionUri(id),
      description: [
        standing,
        queueText(session),
        agent ?? 'shell',
        !live && session.messages > 0 && statistics(session.messages, session.tokens),
      ]
        .filter(Boolean)
        .join(' · '),
      iconPath: showsTask ? taskIcon(task) : stateIcon(session),
      contextValue: traits.filter(Boolean).join(' '),
      collapsibleState: isExpanded ? Expanded : hasChildren ? Collapsed : None,
      accessibilityInformation: {
        label: `${name}, ${this.model.agentTitle(agent)}, ${standing}${session.unread ? ', unread' : ''}`,
      },
      command: ACTIVATE,
    };
  }
}
