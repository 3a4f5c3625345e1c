import { basename, dirname } from 'node:path';
import { asObject, asString, type JsonObject } from '../../platform/json';
import { firstRecord, readJsonLines, recordsOf } from '../jsonLines';
import type { Batch, Change, Found, Reader, Source } from '../reader';
import { omp, pi } from './agent';
import { piChanges } from './records';

const SESSION_NAME = /^\d{4}-\d\d-\d\dT[\w-]+?_([\w-]+?)(\.jsonl)?$/;

const entryId = (record: JsonObject): string | undefined => ('parentId' in record ? asString(record.id) : undefined);

/** The file is a tree, and the conversation is the path to its last entry. Says of each entry whether it is on it. */
async function currentBranch(path: string): Promise<Map<string, boolean>> {
  const parents = new Map<string, string | undefined>();
  let last: string | undefined;
  for await (const record of recordsOf(path)) {
    const id = entryId(record);
    if (id === undefined || parents.has(id)) continue;
    const parent = asString(record.parentId);
    // A parent that is missing was on a damaged line, which must not cut off all before it.
    parents.set(id, parent === undefined || parents.has(parent) ? parent : last);
    last = id;
  }
  const branch = new Map([...parents.keys()].map((id) => [id, false]));
  for (let id = last; id !== undefined; id = parents.get(id)) branch.set(id, true);
  return branch;
}

/** Follows the file for as long as it grows in a line, and reads it afresh when it branches. */
async function* read({ path }: Source, saved: unknown): AsyncGenerator<Batch> {
  const hasBranched = (cursor: unknown): boolean => asObject(asObject(cursor).memory).branched === true;
  let cursor = saved;
  do {
    const branch = hasBranched(cursor) ? await currentBranch(path) : undefined;
    function changesOf(record: JsonObject, memory: JsonObject): Change[] | undefined {
      const id = entryId(record);
      if (id === undefined) return piChanges(record);
      const isOnBranch = branch?.get(id);
      if (isOnBranch === undefined && record.parentId !== (memory.leaf ?? null)) memory.branched = true;
      if (isOnBranch === false || memory.branched) return [];
      memory.leaf = id;
      return piChanges(record);
    }
    const before = cursor;
    for await (const batch of readJsonLines(path, branch ? null : cursor, { changesOf })) {
      yield batch;
      cursor = batch.cursor;
      if (hasBranched(cursor)) break;
    }
    // The same entry again is a duplicate id, which no further reading will resolve.
    if (branch && JSON.stringify(cursor) === JSON.stringify(before)) return;
  } while (hasBranched(cursor));
}

async function identify(path: string): Promise<(Found & { agent?: string })[]> {
  // OMP puts a title before the header, and a subagent's file in a folder named like its parent's.
  let agent: string | undefined;
  const header = await firstRecord(path, ({ type }) => {
    if (type === 'title') agent = omp.name;
    return type === 'session';
  });
  const id = asString(header?.id) ?? SESSION_NAME.exec(basename(path))?.[1] ?? basename(path, '.jsonl');
  return [{ agent, id, cwd: asString(header?.cwd), parent: SESSION_NAME.exec(basename(dirname(path)))?.[1] }];
}

const format = {
  folders: { sessions: 2 },
  transcriptOf: (file: string) => (file.endsWith('.jsonl') ? file : undefined),
  identify,
  read,
};

export const piReader: Reader = {
  ...format,
  ...pi,
};

export const ompReader: Reader = {
  ...format,
  ...omp,
};
