import * as vscode from 'vscode';
import { oneLine, plural } from '../platform/plainText';
import type { Job } from '../protocol/job';
import type { Schedule } from '../protocol/schedule';
import { flowText, isOver, localTime, overlapLines, shortId } from '../protocol/wording';
import type { FlowState, TaskStatus } from '../protocol/workflow';
import type { Worktree } from '../protocol/worktree';
import { colouredIcon } from './appearance';

// The tree's rows for what is neither a session nor a group.

const TASK_ICONS: Record<FlowState, [icon: string, colour: string]> = {
  planning: ['circle-large-outline', 'descriptionForeground'],
  awaiting_confirmation: ['bell-dot', 'list.warningForeground'],
  executing: ['play-circle', 'charts.blue'],
  reviewing: ['eye', 'charts.purple'],
  blocked: ['error', 'list.errorForeground'],
  completed: ['pass-filled', 'charts.green'],
  stopped: ['circle-slash', 'descriptionForeground'],
};

export const jobItem = ({ id, label, command, background, startedAt }: Job): vscode.TreeItem => ({
  id,
  label,
  description: command,
  tooltip: `${command}\nStarted ${new Date(startedAt).toLocaleString()}${background ? ', in the background' : ''}`,
  iconPath: new vscode.ThemeIcon(background ? 'server-process' : 'loading~spin'),
  contextValue: 'job',
  accessibilityInformation: { label: `Job ${label}, ${command}` },
});

export const taskIcon = ({ state }: TaskStatus): vscode.ThemeIcon => colouredIcon(...TASK_ICONS[state]);

export const taskText = (task: TaskStatus): string =>
  [flowText(task), task.pendingReport && 'report pending', task.reason].filter(Boolean).join(' · ');

export const taskItem = (task: TaskStatus): vscode.TreeItem => ({
  id: task.id,
  label: task.name,
  description: taskText(task),
  tooltip: `${task.name}\n${taskText(task)}\nTask ${shortId(task.id)}`,
  iconPath: taskIcon(task),
  contextValue: isOver(task) ? 'done' : 'task',
  accessibilityInformation: { label: `Task ${task.name}, ${taskText(task)}` },
});

export function worktreeText({ state, changedFiles, overlaps }: Worktree): string {
  if (state !== 'ready') return { making: 'being made', 'setting-up': 'being set up', removed: 'deleted' }[state];
  const changes =
    changedFiles === null ? '' : changedFiles === 0 ? 'nothing to merge' : `${plural(changedFiles, 'file')} changed`;
  return overlaps.length > 0 ? `${changes} · overlaps ${overlaps.map(({ branch }) => branch).join(', ')}` : changes;
}

export function worktreeItem(worktree: Worktree): vscode.TreeItem {
  const { id, branch, base, commit, path, port, state, overlaps, notes } = worktree;
  const origin = base === commit ? shortId(commit) : `${base} at ${shortId(commit)}`;
  return {
    id,
    label: branch,
    description: worktreeText(worktree),
    tooltip: [`${branch}, from ${origin}`, ...overlapLines(worktree), ...notes, path, `VELA_PORT ${port}`].join('\n'),
    iconPath:
      overlaps.length > 0
        ? colouredIcon('warning', 'list.warningForeground')
        : colouredIcon('git-branch', state === 'ready' ? undefined : 'descriptionForeground'),
    contextValue: `worktree ${state}`,
    accessibilityInformation: { label: `Worktree ${branch}, ${worktreeText(worktree)}` },
  };
}

export function scheduleItem(schedule: Schedule, hasRuns: boolean): vscode.TreeItem {
  const { id, name, cron, agent, cwd, prompt, nextRun, skipped } = schedule;
  const next = nextRun ? `next ${localTime(nextRun)}` : 'no more runs';
  const late = skipped > 0 && `${plural(skipped, 'run')} skipped while the last went on`;
  const { None, Collapsed } = vscode.TreeItemCollapsibleState;
  return {
    id,
    label: name,
    description: [late, next, agent].filter(Boolean).join(' · '),
    tooltip: [name, `${cron}, ${next}`, late, cwd, oneLine(prompt, 500)].filter(Boolean).join('\n'),
    iconPath: late ? colouredIcon('warning', 'list.warningForeground') : colouredIcon('watch'),
    contextValue: 'schedule',
    collapsibleState: hasRuns ? Collapsed : None,
  };
}
