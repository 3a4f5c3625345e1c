import * as vscode from 'vscode';
import { plural } from '../platform/plainText';
import type { Job } from '../protocol/job';
import { flowText, overlapLines, shortId } from '../protocol/wording';
import { isOver, type FlowState, type TaskStatus } from '../protocol/workflow';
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

export function taskItem(task: TaskStatus, hasExecutor: boolean): vscode.TreeItem {
  const { id, name, state, reason, pendingReport } = task;
  const description = [flowText(task), pendingReport && 'report pending', reason].filter(Boolean).join(' · ');
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  return {
    id: `${id} ${hasExecutor}`,
    label: name,
    description,
    tooltip: [name, flowText(task), reason, `Task ${shortId(id)}`].filter(Boolean).join('\n'),
    iconPath: colouredIcon(...TASK_ICONS[state]),
    contextValue: isOver(task) ? 'task' : 'task open',
    collapsibleState: hasExecutor ? Expanded : None,
    accessibilityInformation: { label: `Task ${name}, ${description}` },
  };
}

export function worktreeText({ state, changedFiles, overlaps }: Worktree): string {
  if (state !== 'ready') return { making: 'being made', 'setting-up': 'being set up', removed: 'deleted' }[state];
  const changes =
    changedFiles === null ? '' : changedFiles === 0 ? 'no changes' : `${plural(changedFiles, 'file')} changed`;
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
