import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import { asNumber, asObject, asString, type JsonObject } from '../../platform/json';
import { contentText } from '../content';
import { firstRecord, readJsonLines, recordsOf } from '../jsonLines';
import type { Change, Found, Reader, Source } from '../reader';
import { codex } from './agent';
import { codexChanges } from './records';

const FOLDERS = { sessions: 3, archived_sessions: 3 };
const INHERITED_BATCH = 200;
const DAY_MS = 24 * 60 * 60 * 1000;

/** A rewind starts a new rollout of the same thread, named `<thread>_<rollout>`; the first has only the thread's id. */
const ROLLOUT_NAME = /^rollout-.*?([\da-f-]{36})(?:_([\da-f-]{36}))?\.jsonl$/;

interface Rollout {
  path: string;
  thread: string;
  id: string;
}

/** The day before a version 7 id was made, in any time zone, as Codex names its folders. Older ids hold no time. */
function earliestDay(id: string): string[] {
  const [, high, low] = /^([\da-f]{8})-([\da-f]{4})-7/.exec(id) ?? [];
  return high && low ? new Date(parseInt(high + low, 16) - DAY_MS).toISOString().slice(0, 10).split('-') : [];
}

/** The files whose names hold an id. Folders of years, months and days from before `since` are not opened. */
async function filesNaming(id: string, folder: string, since: string[]): Promise<string[]> {
  const [earliest, ...within] = since;
  const files: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(ifMissing([]))) {
    const { name } = entry;
    if (name.includes(id)) files.push(join(folder, name));
    else if (entry.isDirectory() && !(Number(name) < Number(earliest)))
      files.push(...(await filesNaming(id, join(folder, name), name === earliest ? within : [])));
  }
  return files;
}

/** The rollouts of a thread, or the one with this id. Oldest first, since Codex's ids begin with the time. */
async function rolloutsNaming(home: string, wanted: string): Promise<Rollout[]> {
  const rollouts: Rollout[] = [];
  for (const folder of Object.keys(FOLDERS))
    for (const path of await filesNaming(wanted, join(home, folder), earliestDay(wanted))) {
      const [, thread, id = thread] = ROLLOUT_NAME.exec(basename(path)) ?? [];
      if (thread && id) rollouts.push({ path, thread, id });
    }
  return rollouts.sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** A fork or a rewind holds no earlier history, only the place in its parent where it left off. */
async function* inheritedBy(home: string, path: string, visited: string[]): AsyncGenerator<Change[]> {
  const base = asObject(asObject((await firstRecord(path))?.payload).history_base);
  const parentId = asString(base.thread_id);
  if (!parentId || visited.includes(parentId)) return;
  const parent = (await rolloutsNaming(home, parentId)).find(({ id }) => id === parentId)?.path;
  if (!parent) {
    yield [{ kind: 'skipped', problem: `its first part is in ${parentId}, which Codex has deleted` }];
    return;
  }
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

async function identify(path: string): Promise<Found[]> {
  const meta = asObject((await firstRecord(path))?.payload);
  const id = asString(meta.id) ?? ROLLOUT_NAME.exec(basename(path))?.[1] ?? basename(path, '.jsonl');
  // A subagent's `session_id` is its parent's.
  const parent =
    (meta.thread_source ?? 'user') === 'user'
      ? undefined
      : [meta.parent_thread_id, meta.forked_from_id, meta.session_id].map(asString).find((each) => each && each !== id);
  // The first rollouts name their directory only in the context that they inject.
  const cwdIn = (record: JsonObject | undefined): string | undefined =>
    /<cwd>(.+)<\/cwd>/.exec(contentText(record?.content))?.[1];
  return [
    { id, parent, cwd: asString(meta.cwd) ?? cwdIn(await firstRecord(path, (record) => cwdIn(record) !== undefined)) },
  ];
}

let titles = { index: '', size: 0, byThread: new Map<unknown, string | undefined>() };

/** Titles are in one file for all threads, which only grows. */
async function readTitle({ home, id }: Source): Promise<string | undefined> {
  const index = join(home, 'session_index.jsonl');
  const size = (await stat(index).catch(ifMissing(undefined)))?.size ?? 0;
  if (titles.index !== index || titles.size !== size) {
    const byThread = new Map<unknown, string | undefined>();
    if (size > 0) for await (const record of recordsOf(index)) byThread.set(record.id, asString(record.thread_name));
    titles = { index, size, byThread };
  }
  return titles.byThread.get(id);
}

export const codexReader: Reader = {
  ...codex,
  folders: FOLDERS,
  transcriptOf: (file) => (/^rollout-.*\.jsonl$/.test(basename(file)) ? file : undefined),
  identify,
  readTitle,
  locate: async (home, id) => (await rolloutsNaming(home, id)).findLast(({ thread }) => thread === id)?.path,
  read: ({ home, path }, cursor) =>
    readJsonLines(path, cursor, { changesOf: codexChanges, inherited: () => inheritedBy(home, path, []) }),
};
