import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import { asString, type JsonObject } from '../../platform/json';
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

/**
 * What it publishes for the user's other sessions, in a file beside its entry.
 * Never CLAUDE_CODE_MESSAGING_TOKEN, which would pass a message off as its own and lift its checks on peers.
 */
export async function peerToken(home: string, { pid, procStart }: JsonObject): Promise<string | undefined> {
  const folder = join(home, 'sessions');
  const names = (await readdir(folder)).filter((name) => name.startsWith(`${String(pid)}.`) && name.endsWith('.key'));
  const keys = await Promise.all(names.map((name) => readObject(join(folder, name))));
  // One that was killed leaves its key behind, and its pid may have come round again.
  return asString(keys.find((key) => (key.procStartFt ?? key.procStart) === procStart)?.peerToken);
}
