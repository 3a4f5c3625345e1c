import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import { asString } from '../../platform/json';
import { firstRecord, readJsonLines } from '../jsonLines';
import type { Reader } from '../reader';
import { claude } from './agent';
import { claudeChanges } from './records';

/** `<project>/<id>.jsonl`, and a subagent's `<project>/<id>/subagents/[workflows/<run>/]agent-<id>.jsonl`. */
const isSubagent = (path: string): boolean => basename(path).startsWith('agent-');

export const claudeReader: Reader = {
  ...claude,
  folders: { projects: 5 },
  transcriptOf: (file) =>
    file.endsWith('.jsonl') && (isSubagent(file) || basename(dirname(dirname(file))) === 'projects') ? file : undefined,

  async identify(path) {
    const first = await firstRecord(path, ({ cwd }) => typeof cwd === 'string');
    return [
      {
        id: basename(path, '.jsonl'),
        cwd: asString(first?.cwd),
        parent: isSubagent(path) ? asString(first?.sessionId) : undefined,
      },
    ];
  },

  async locate(home, conversationId) {
    const projects = join(home, 'projects');
    const folders = await readdir(projects).catch(ifMissing([]));
    return folders.map((folder) => join(projects, folder, `${conversationId}.jsonl`)).find(existsSync);
  },

  read: ({ path }, cursor) =>
    readJsonLines(path, cursor, {
      // Early versions wrote subagents into the main file, where they would read as the user's prompts.
      changesOf: (record, memory) => (record.isSidechain && !isSubagent(path) ? [] : claudeChanges(record, memory)),
    }),
};
