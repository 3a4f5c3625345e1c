import * as vscode from 'vscode';
import { ago } from '../platform/plainText';
import type { SessionStatus } from '../protocol/session';
import { reasonText, shortId, statistics } from '../protocol/wording';

const PROBLEMS: SessionStatus['reason'][] = ['api-error', 'usage-limit', 'setup-failed', 'stop-failed', 'lost'];

export const colouredIcon = (id: string, colour?: string): vscode.ThemeIcon =>
  new vscode.ThemeIcon(id, colour ? new vscode.ThemeColor(colour) : undefined);

/** A shape for each state as well as a colour. */
export function stateIcon({ agent, live, state, reason, detail }: SessionStatus): vscode.ThemeIcon {
  if (PROBLEMS.includes(reason) || (reason === 'exited' && detail))
    return colouredIcon('error', 'list.errorForeground');
  if (agent === null) return colouredIcon('terminal', live ? undefined : 'descriptionForeground');
  if (reason === 'preparing') return colouredIcon('loading~spin', 'charts.blue');
  if (!live) return colouredIcon('comment', 'descriptionForeground');
  if (state === 'working' || reason === 'starting') return colouredIcon('loading~spin', 'charts.blue');
  if (state === 'asking') return colouredIcon('bell-dot', 'list.warningForeground');
  return state === 'waiting' ? colouredIcon('pass', 'charts.green') : colouredIcon('question', 'descriptionForeground');
}

/** What it is doing, in a few words. */
export function stateText(session: SessionStatus): string {
  const { agent, live, state, reason, lastActivity } = session;
  if (session.kind === 'dreaming' && !live) return reason === 'exited' ? 'failed' : (session.detail ?? 'cancelled');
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
