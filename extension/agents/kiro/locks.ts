import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifMissing } from '../../platform/failures';
import { asNumber } from '../../platform/json';
import { lineage } from '../../platform/processes';
import type { TerminalHost } from '../agent';
import { timeOf } from '../content';
import { readObject } from '../sideFile';

// While Kiro has a conversation open, `<id>.lock` beside it names the process. One that was killed leaves it behind.

const POLL_MS = 500;

/** Whether this terminal took the lock, and not for a subagent. Undefined while the file is being written. */
async function isOwn(lock: string, terminalPid: number, since: number): Promise<boolean | undefined> {
  const [{ pid, started_at: startedAt }, details] = await Promise.all([
    readObject(lock),
    readObject(lock.replace(/lock$/, 'json')),
  ]);
  const holder = asNumber(pid);
  if (!holder) return undefined;
  if (details.parent_session_id || (timeOf(startedAt) ?? since) < since) return false;
  return (await lineage(holder)).some((each) => each.pid === terminalPid);
}

/** Binds the session to the conversation that its terminal holds, and to the next once that is let go, as by `/chat new`. */
export async function followLocks(home: string, { pid, bind }: TerminalHost): Promise<never> {
  const [folder, since, terminalPid] = [join(home, 'sessions', 'cli'), Date.now(), await pid];
  let verdicts = new Map<string, boolean | undefined>();
  for (let held: string | undefined; ; await sleep(POLL_MS, undefined, { ref: false })) {
    const locks = (await readdir(folder).catch(ifMissing([]))).filter((name) => name.endsWith('.lock'));
    if (held && locks.includes(held)) continue;
    const judge = async (name: string): Promise<[string, boolean | undefined]> => [
      name,
      verdicts.get(name) ?? (await isOwn(join(folder, name), terminalPid, since)),
    ];
    verdicts = new Map(await Promise.all(locks.map(judge)));
    held = locks.find((name) => verdicts.get(name));
    if (held) bind({ id: basename(held, '.lock'), path: join(folder, held.replace(/lock$/, 'jsonl')) });
  }
}
