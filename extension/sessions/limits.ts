import { parentStopping, tooDeep, tooManyLive } from '../protocol/errors';
import type { Settings } from '../protocol/settings';
import type { Sessions } from './sessions';

/** Call in the same tick as the child's creation, so that requests which race cannot all pass. */
export function checkMayHaveChild(
  sessions: Sessions,
  settings: Settings,
  parentId: string,
  child: 'agent' | 'shell',
): void {
  const lineage = sessions.lineage(parentId);
  const [parent] = lineage;
  if (!parent || parent.stopping || parent.reason === 'stopped') throw parentStopping();
  if (lineage.length > settings.spawn.maxDepth) throw tooDeep(settings.spawn.maxDepth);
  if (child === 'agent') checkMayWake(sessions, settings);
}

/** For any agent that another starts, a stopped one that it messages included. */
export function checkMayWake(sessions: Sessions, { spawn }: Settings): void {
  const spawned = sessions
    .all()
    .filter(({ host, reason, parentId }) => (host?.kind === 'runner' || reason === 'preparing') && parentId !== null);
  if (spawned.length >= spawn.maxLive) throw tooManyLive(spawn.maxLive);
}
