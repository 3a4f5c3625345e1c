import { asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import { contentText, inputText, timeOf } from '../content';
import { message, type Change } from '../reader';

const textOf = (blocks: unknown): string =>
  asObjects(blocks)
    .map(({ kind, data }) =>
      kind === 'text' ? asString(data) : kind === 'json' ? inputText(data) : kind === 'image' ? '[image]' : '',
    )
    .filter(Boolean)
    .join('\n');

/** Kiro 2: `{version, kind, data}`. Only prompts carry a time. */
function secondChanges(record: JsonObject): Change[] {
  const { content, meta } = asObject(record.data);
  if (record.kind === 'Prompt') return message('user', textOf(content), timeOf(asObject(meta).timestamp));
  return asObjects(content).flatMap((block): Change[] => {
    const data = asObject(block.data);
    const key = asString(data.toolUseId) ?? '';
    if (block.kind === 'toolUse')
      return [{ kind: 'call', key, tool: asString(data.name) ?? 'tool', input: inputText(data.input) }];
    if (block.kind === 'toolResult') return [{ kind: 'result', key, text: textOf(data.content) }];
    return record.kind === 'AssistantMessage' ? message('assistant', textOf([block]), undefined) : [];
  });
}

/** Kiro 3: `{id, timestamp, payload}`. */
function thirdChanges(payload: JsonObject, time: number | undefined): Change[] | undefined {
  const key = asString(payload.toolCallId) ?? '';
  switch (payload.type) {
    case 'user':
    case 'assistant':
      return payload.operationType === 'Reasoning' ? [] : message(payload.type, contentText(payload.content), time);
    case 'tool_call':
      return [
        {
          kind: 'call',
          key,
          tool: asString(payload.toolName) ?? 'tool',
          input: inputText(payload.args ?? payload.content),
          time,
        },
      ];
    case 'tool_result':
      return [{ kind: 'result', key, text: contentText(payload.content) }];
    default:
      return undefined;
  }
}

export function kiroChanges(record: JsonObject): Change[] | undefined {
  if (record.version === 'v1' && record.kind) return secondChanges(record);
  return thirdChanges(asObject(record.payload), timeOf(record.timestamp));
}

/** One exchange of the older database: what the user or the tools said, and the answer. */
export function exchangeChanges({ user, assistant }: JsonObject): Change[] {
  const time = timeOf(asObject(user).timestamp);
  const [said] = asObjects(Object.values(asObject(asObject(user).content)));
  const [answer] = asObjects(Object.values(asObject(assistant)));
  const resultText = (content: unknown): string =>
    asObjects(content)
      .map((block) => inputText(block.Text ?? block.Json))
      .join('\n');
  return [
    ...asObjects(said?.tool_use_results).map((result): Change => ({
      kind: 'result',
      key: asString(result.tool_use_id) ?? '',
      text: resultText(result.content),
    })),
    ...message('user', asString(said?.prompt), time),
    ...message('assistant', asString(answer?.content), time),
    ...asObjects(answer?.tool_uses).map((call): Change => ({
      kind: 'call',
      key: asString(call.id),
      tool: asString(call.name) ?? 'tool',
      input: inputText(call.args),
      time,
    })),
  ];
}
