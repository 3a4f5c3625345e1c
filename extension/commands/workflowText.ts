import { oneLine, plainText } from '../platform/plainText';
import { flowText, shortId } from '../protocol/wording';
import type { FlowState, WorkflowStatus } from '../protocol/workflow';
import { table, type Style, type Tone } from './style';

const REASON_LENGTH = 400;
const TONES: Record<FlowState, Tone> = {
  planning: 'blue',
  awaiting_confirmation: 'yellow',
  executing: 'blue',
  reviewing: 'cyan',
  blocked: 'red',
  completed: 'green',
  stopped: 'dim',
};

export function workflowText(workflow: WorkflowStatus, style: Style): string {
  const { id, name, state, reason, plannerId, tasks } = workflow;
  const why = reason && tasks.length === 0 ? `: ${oneLine(reason, REASON_LENGTH)}` : '';
  const heading = `${style('bold', name)} (${shortId(id)}, planner ${shortId(plannerId)}) is ${style(TONES[state], flowText(workflow))}${why}`;
  const rows = tasks.map((task): (string | [Tone, string])[] => {
    const notes = [
      task.branch,
      task.pendingReport && 'report pending',
      task.reason && oneLine(task.reason, REASON_LENGTH),
    ].filter(Boolean);
    return [
      shortId(task.id),
      [TONES[task.state], task.state],
      String(task.round),
      shortId(task.executorId ?? ''),
      task.name + style('dim', notes.length > 0 ? plainText(` (${notes.join('; ')})`) : ''),
    ];
  });
  return rows.length === 0
    ? heading
    : `${heading}\n${table(style, ['TASK', 'STATE', 'ROUND', 'EXECUTOR', 'NAME'], rows)}`;
}
