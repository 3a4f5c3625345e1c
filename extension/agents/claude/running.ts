import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import type { JsonObject } from '../../platform/json';
import { processLookup } from '../../platform/processes';
import { readObject } from '../sideFile';

/** Each running Claude Code keeps a file that names its conversation; one that was killed leaves it behind. */
export async function runningEntry(home: string, conversationId: string | undefined): Promise<JsonObject | undefined> {
  const folder = join(home, 'sessions');
  const names = (await readdir(folder).catch(ifMissing([]))).filter((name) => /^\d+\.json$/.test(name));
  const [entries, lookUp] = await Promise.all([
    Promise.all(names.map((name) => readObject(join(folder, name)))),
    processLookup(),
  ]);
  return entries.find(({ sessionId, pid, procStart }) => {
    const started = sessionId === conversationId && typeof pid === 'number' ? lookUp(pid)?.started : undefined;
    return started !== undefined && (process.platform !== 'linux' || started === (procStart ?? started));
  });
}
