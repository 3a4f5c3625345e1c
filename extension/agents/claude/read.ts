import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import { readJsonLines } from '../jsonLines';
import type { Reader } from '../reader';
import { claude } from './agent';
import { claudeChanges } from './records';

export const claudeReader: Reader = {
  ...claude,

  async locate(home, conversationId) {
    const projects = join(home, 'projects');
    const folders = await readdir(projects).catch(ifMissing([]));
    return folders.map((folder) => join(projects, folder, `${conversationId}.jsonl`)).find(existsSync);
  },

  read: ({ path }, cursor) => readJsonLines(path, cursor, { changesOf: claudeChanges }),
};
