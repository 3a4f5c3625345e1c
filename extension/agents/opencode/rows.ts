import { asObject, asObjects, asString, parseJson, type JsonObject } from '../../platform/json';
import type { Database } from '../../platform/sqlite/database';
import { contentText, inputText, sumOf, timeOf } from '../content';
import { message, type Change } from '../reader';

/** One of OpenCode's two ways of storing messages. Its database also holds credentials, which no query here touches. */
export interface Schema {
  sessions: string;
  messages: string;
  order: string;
  role: string;
  /** A message's parts in order, with `undefined` for a damaged row. */
  partsOf(database: Database, id: string, data: JsonObject, role: string): unknown[];
}

export const FIRST_SCHEMA: Schema = {
  sessions: 'session',
  messages: 'message',
  order: 'time_created, id',
  role: "iif(json_valid(data), data ->> 'role', '')",
  partsOf: (database, id) =>
    database
      .all<{ data: string }>('SELECT data FROM part WHERE message_id = ? ORDER BY id', id)
      .map(({ data }) => parseJson(data)),
};

export const SECOND_SCHEMA: Schema = {
  sessions: 'session_v2',
  messages: 'session_message',
  order: 'seq',
  role: 'type',
  partsOf: (_database, _id, data, role) =>
    role === 'user' ? [{ type: 'text', text: data.text }] : asObjects(data.content),
};

const DAMAGED: Change = { kind: 'skipped', problem: 'a row is not JSON' };

function toolCall(part: JsonObject, time: number | undefined): Change {
  const { input, output, content, error } = asObject(part.state);
  const result = asString(output) ?? (contentText(content) || asString(asObject(error).message ?? error));
  return { kind: 'call', tool: asString(part.tool ?? part.name) ?? 'tool', input: inputText(input), result, time };
}

export function messageChanges(
  database: Database,
  schema: Schema,
  id: string,
  role: string,
): { changes: Change[]; tokens: number } {
  const [row] = database.all<{ data: string; time: number }>(
    `SELECT data, time_created AS time FROM ${schema.messages} WHERE id = ?`,
    id,
  );
  const parsed = parseJson(row?.data ?? '{}');
  if (parsed === undefined) return { changes: [DAMAGED], tokens: 0 };
  const data = asObject(parsed);
  const time = timeOf(row?.time);
  const usage = asObject(data.tokens);
  const tokens = sumOf(usage.input, usage.output, usage.reasoning, asObject(usage.cache).write);
  if (role === 'shell') {
    const result = asString(asObject(data.output).output ?? data.output);
    return { changes: [{ kind: 'call', tool: 'shell', input: asString(data.command) ?? '', result, time }], tokens };
  }
  // An assistant message with `summary` is a compaction.
  if ((role !== 'user' && role !== 'assistant') || data.summary === true) return { changes: [], tokens };
  const changes = schema.partsOf(database, id, data, role).flatMap((each): Change[] => {
    const part = asObject(each);
    if (each === undefined) return [DAMAGED];
    if (part.type === 'tool') return [toolCall(part, time)];
    return part.type === 'text' && !part.synthetic && !part.ignored ? message(role, asString(part.text), time) : [];
  });
  return { changes, tokens };
}
