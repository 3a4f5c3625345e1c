import * as vscode from 'vscode';
import { ago } from '../platform/plainText';
import type { SessionStatus } from '../protocol/session';
import { reasonText, shortId, statistics } from '../protocol/wording';

const PROBLEMS: SessionStatus['reason'][] = ['api-error', 'usage-limit', 'stop-failed', 'lost'];

/** A shape for each state as well as a colour. */
export function stateIcon({ agent, live, state, reason, detail }: SessionStatus): vscode.ThemeIcon {
  const icon = (id: string, colour?: string): vscode.ThemeIcon =>
    new vscode.ThemeIcon(id, colour ? new vscode.ThemeColor(colour) : undefined);
  if (PROBLEMS.includes(reason) || (reason === 'exited' && detail)) return icon('error', 'list.errorForeground');
  if (agent === null) return icon('terminal', live ? undefined : 'descriptionForeground');
  if (!live) return icon('comment', 'descriptionForeground');
  if (state === 'working' || reason === 'starting') return icon('loading~spin', 'charts.blue');
  if (state === 'asking') return icon('bell-dot', 'list.warningForeground');
  return state === 'waiting' ? icon('pass', 'charts.green') : icon('question', 'descriptionForeground');
}

/** What it is doing, in a few words. */
export function stateText(session: SessionStatus): string {
  const { agent, live, state, reason, lastActivity } = session;
  if (!live) return reason === null ? ago(Date.parse(lastActivity)) : (reasonText(session) ?? '');
  if (agent === null) return 'running';
  if (state !== session.turn) return 'waiting for a job';
  if (reason === null) return state;
  return state === 'unknown' ? (reasonText(session) ?? state) : `${state}: ${reasonText(session)}`;
}

export function tooltipOf(session: SessionStatus, agentTitle: string): string {
  const { name, id, agent, live, detail, messages, tokens, lastActivity, cwd } = session;
  return [
    name,
    `${agentTitle}, ${live || session.reason ? stateText(session) : 'not running'}`,
    detail,
    agent && statistics(messages, tokens),
    `Last active ${new Date(lastActivity).toLocaleString()}`,
    cwd,
    `ID ${shortId(id)}`,
  ]
    .filter(Boolean)
    .join('\n');
}
