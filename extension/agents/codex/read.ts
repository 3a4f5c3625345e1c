import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import { asNumber, asObject, asString, type JsonObject } from '../../platform/json';
import { firstRecord, readJsonLines, recordsOf } from '../jsonLines';
import type { Change, Reader } from '../reader';
import { codex } from './agent';
import { codexChanges } from './records';

const INHERITED_BATCH = 200;

async function locate(home: string, conversationId: string): Promise<string | undefined> {
  for (const folder of ['sessions', 'archived_sessions'].map((name) => join(home, name))) {
    const names = await readdir(folder, { recursive: true }).catch(ifMissing([]));
    const name = names.find((each) => each.endsWith(`-${conversationId}.jsonl`));
    if (name) return join(folder, name);
  }
  return undefined;
}

/** A fork holds no earlier history, only the place in its parent where it left off. */
async function* inheritedBy(home: string, path: string, visited: string[]): AsyncGenerator<Change[]> {
  const base = asObject(asObject((await firstRecord(path))?.payload).history_base);
  const parentId = asString(base.thread_id);
  if (!parentId || visited.includes(parentId)) return;
  const parent = await locate(home, parentId);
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
  locate,
  read: ({ home, path }, cursor) =>
    readJsonLines(path, cursor, { changesOf: codexChanges, inherited: () => inheritedBy(home, path, []) }),
};
