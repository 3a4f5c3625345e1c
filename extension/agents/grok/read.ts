import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { unescape } from 'node:querystring';
import { ifMissing } from '../../platform/failures';
import { asObject, asString, type JsonObject } from '../../platform/json';
import { updateChanges } from '../acp/records';
import { readJsonLines } from '../jsonLines';
import type { Reader } from '../reader';
import { readObject } from '../sideFile';
import { grok } from './agent';

const summaryOf = (path: string): Promise<JsonObject> => readObject(join(dirname(path), 'summary.json'));

/** A call's first record has its whole input. Later ones repeat it in a form of Grok's own. */
const changesOf: typeof updateChanges = (record, memory) =>
  updateChanges(record, memory)?.filter(({ kind }) => kind !== 'progress');

export const grokReader: Reader = {
  ...grok,
  folders: { sessions: 2 },
  // chat_history.jsonl beside it is the model's view, with injected records.
  transcriptOf: (file) => (basename(file) === 'updates.jsonl' ? file : undefined),

  async identify(path) {
    const cwd = asString(asObject((await summaryOf(path)).info).cwd) ?? unescape(basename(dirname(dirname(path))));
    return [{ id: basename(dirname(path)), cwd }];
  },

  read: ({ path }, cursor) => readJsonLines(path, cursor, { changesOf }),
  locate: async (home, id) =>
    (await readdir(join(home, 'sessions')).catch(ifMissing([])))
      .map((folder) => join(home, 'sessions', folder, id, 'updates.jsonl'))
      .find((path) => existsSync(path)),
  readTitle: async ({ path }) => asString((await summaryOf(path)).generated_title),
};
