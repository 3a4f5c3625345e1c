import type { Reason, SessionStatus } from './session';

const REASONS: Record<Reason, string> = {
  permission: 'permission',
  question: 'question',
  'sign-in': 'sign-in',
  'startup-dialog': 'start-up dialog',
  interrupted: 'interrupted',
  'api-error': 'API error',
  'usage-limit': 'usage limit',
  starting: 'starting',
  'no-signal': 'no signal',
  outside: 'not started by Vela',
  exited: 'exited',
  stopped: 'stopped',
  'stop-failed': 'stop failed',
  lost: 'ended unexpectedly',
};

export const shortId = (id: string): string => id.slice(0, 8);

/** Why a session is in its state, in the words that the shell and the editor both use. */
export function reasonText({ reason, live }: SessionStatus): string | undefined {
  if (reason) return REASONS[reason];
  return live ? undefined : 'not running';
}
