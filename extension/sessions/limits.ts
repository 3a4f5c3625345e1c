import { parentStopping, tooDeep, tooManyLive } from '../protocol/errors';
import type { Settings } from '../protocol/settings';
import type { Sessions } from './sessions';

/** Call in the same tick as the child's creation, so that requests which race cannot all pass. */
export function checkMayHaveChild(
  sessions: Sessions,
  { spawn }: Settings,
  parentId: string,
  child: 'agent' | 'shell',
): void {
  const lineage = sessions.lineage(parentId);
  const [parent] = lineage;
  if (!parent || parent.stopping || parent.reason === 'stopped') throw parentStopping();
  if (lineage.length > spawn.maxDepth) throw tooDeep(spawn.maxDepth);
  const spawned = sessions.live().filter(({ host, parentId }) => host?.kind === 'runner' && parentId !== null);
  if (child === 'agent' && spawned.length >= spawn.maxLive) throw tooManyLive(spawn.maxLive);
}
