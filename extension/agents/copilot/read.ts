import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parseDocument } from 'yaml';
import { asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import { inputText, sumOf, timeOf } from '../content';
import { firstRecord, readJsonLines } from '../jsonLines';
import { message, type Change, type Reader } from '../reader';
import { readText } from '../sideFile';
import { copilot } from './agent';

function changesOf(record: JsonObject): Change[] | undefined {
  const data = asObject(record.data);
  const time = timeOf(record.timestamp);
  // A subagent's events are in the same file; its work shows as the result of the call that started it.
  if (record.agentId ?? data.parentToolCallId) return [];
  switch (record.type) {
    case 'session.start':
      return [];
    case 'user.message':
      // `transformedContent` has the injected context, and a message with a `source` is a skill's text or a reminder.
      return (data.source ?? 'user') === 'user' ? message('user', asString(data.content), time) : [];
    case 'assistant.message':
      return [
        ...message('assistant', asString(data.content), time),
        ...asObjects(data.toolRequests).map((call): Change => ({
          kind: 'call',
          key: asString(call.toolCallId),
          tool: asString(call.name) ?? 'tool',
          input: inputText(call.arguments),
          time,
        })),
      ];
    case 'tool.execution_complete':
      return [
        {
          kind: 'result',
          key: asString(data.toolCallId) ?? '',
          text: asString(asObject(data.result).content ?? asObject(data.error).message) ?? '',
        },
      ];
    case 'session.usage_record': {
      const usage = asObject(data.usage);
      return [{ kind: 'tokens', add: sumOf(usage.inputTokens, usage.outputTokens) - sumOf(usage.cacheReadTokens) }];
    }
    default:
      return undefined;
  }
}

const workspaceField = async (path: string, name: string): Promise<string | undefined> =>
  asString(parseDocument(await readText(join(dirname(path), 'workspace.yaml'))).get(name));

export const copilotReader: Reader = {
  ...copilot,
  folders: { 'session-state': 1 },
  transcriptOf: (file) => (basename(file) === 'events.jsonl' ? file : undefined),

  async identify(path) {
    const start = await firstRecord(path);
    return [
      {
        id: basename(dirname(path)),
        cwd: asString(asObject(asObject(start?.data).context).cwd) ?? (await workspaceField(path, 'cwd')),
      },
    ];
  },

  read: ({ path }, cursor) => readJsonLines(path, cursor, { changesOf }),
  locate: (home, id) =>
    Promise.resolve([join(home, 'session-state', id, 'events.jsonl')].find((path) => existsSync(path))),
  readTitle: ({ path }) => workspaceField(path, 'name'),
};
