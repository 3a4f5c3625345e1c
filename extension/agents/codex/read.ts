import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import { asNumber, asObject, asString, type JsonObject } from '../../platform/json';
import { firstRecord, readJsonLines, recordsOf } from '../jsonLines';
import type { Change, Reader } from '../reader';
import { codex } from './agent';
import { codexChanges } from './records';

const INHERITED_BATCH = 200;

/** A rewind starts a new rollout of the same thread, named `<thread>_<rollout>`; the first has only the thread's id. */
const ROLLOUT_NAME = /^rollout-.*?([\da-f-]{36})(?:_([\da-f-]{36}))?\.jsonl$/;

interface Rollout {
  path: string;
  thread: string;
  id: string;
}

/** Oldest first within a thread, since Codex's ids begin with the time. */
async function listRollouts(home: string): Promise<Rollout[]> {
  const rollouts: Rollout[] = [];
  for (const folder of ['sessions', 'archived_sessions'].map((name) => join(home, name)))
    for (const name of await readdir(folder, { recursive: true }).catch(ifMissing([]))) {
      const [, thread, id = thread] = ROLLOUT_NAME.exec(basename(name)) ?? [];
      if (thread && id) rollouts.push({ path: join(folder, name), thread, id });
    }
  return rollouts.sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** A fork or a rewind holds no earlier history, only the place in its parent where it left off. */
async function* inheritedBy(home: string, path: string, visited: string[]): AsyncGenerator<Change[]> {
  const base = asObject(asObject((await firstRecord(path))?.payload).history_base);
  const parentId = asString(base.thread_id);
  if (!parentId || visited.includes(parentId)) return;
  const parent = (await listRollouts(home)).find(({ id }) => id === parentId)?.path;
  if (!parent) return yield [{ kind: 'skipped', problem: `its first part is in ${parentId}, which Codex has deleted` }];
  yield* inheritedBy(home, parent, [...visited, parentId]);
  const memory: JsonObject = {};
  const changes: Change[] = [];
  for await (const record of recordsOf(parent)) {
    if ((asNumber(record.ordinal) ?? 0) >= (asNumber(base.end_ordinal_exclusive) ?? Infinity)) break;
    changes.push(...(codexChanges(record, memory) ?? []).filter(({ kind }) => kind !== 'tokens'));
    if (changes.length >= INHERITED_BATCH) yield changes.splice(0);
  }
  yield changes;
}

export const codexReader: Reader = {
  ...codex,
  locate: async (home, id) => (await listRollouts(home)).findLast(({ thread }) => thread === id)?.path,
  read: ({ home, path }, cursor) =>
    readJsonLines(path, cursor, { changesOf: codexChanges, inherited: () => inheritedBy(home, path, []) }),
};
