import { asNumber, asObject, asString, type JsonObject } from '../../platform/json';
import { contentText, inputText, sumOf, timeOf } from '../content';
import { message, type Change } from '../reader';
import { callInput, callOutput } from './cards';

/** A message may come in several chunks. `memory.open` names the one that the next chunk could continue. */
function chunk(
  role: 'user' | 'assistant',
  name: string | undefined,
  text: string,
  time: number | undefined,
  memory: JsonObject,
): Change[] {
  if (name !== undefined && memory.open === name)
    return [{ kind: 'append', text: role === 'user' ? `\n${text}` : text }];
  if (text) memory.open = name;
  return message(role, text, time);
}

function userChanges(update: JsonObject, time: number | undefined, memory: JsonObject): Change[] {
  const index = asNumber(asObject(update._meta).promptIndex);
  if (index === undefined) memory.open = undefined;
  const key = index === undefined ? undefined : `prompt ${index}`;
  // A steer is stored wrapped in instructions, with what was typed beside it.
  const text = asString(asObject(asObject(update.content)._meta).displayText) ?? contentText([update.content]);
  const mark: Change[] = key === undefined || memory.open === key ? [] : [{ kind: 'mark', key }];
  return [...mark, ...chunk('user', key, text.startsWith('<system-reminder>') ? '' : text, time, memory)];
}

/** As the agent gave it or, for an edit that comes only as a diff, that. */
const inputOf = (update: JsonObject): string => inputText(update.rawInput) || callInput(update);

/** Any update of a call may bring its input or its output, the first too. */
function callChanges(key: string, update: JsonObject): Change[] {
  const output = callOutput(update);
  if (update.status === 'completed' || update.status === 'failed') return [{ kind: 'result', key, text: output ?? '' }];
  return update.status === 'in_progress' && output !== undefined ? [{ kind: 'progress', key, output }] : [];
}

/** A transcript of `session/update` notifications. */
export function updateChanges(record: JsonObject, memory: JsonObject): Change[] | undefined {
  const update = asObject(asObject(record.params).update);
  const time = timeOf(record.timestamp);
  const key = asString(update.toolCallId) ?? '';
  switch (update.sessionUpdate) {
    case 'user_message_chunk':
      return userChanges(update, time, memory);
    case 'agent_message_chunk':
      return chunk('assistant', 'answer', contentText([update.content]), time, memory);
    case 'tool_call':
      memory.open = undefined;
      return [
        { kind: 'call', key, tool: asString(update.title) ?? 'tool', input: inputOf(update), time },
        ...callChanges(key, update),
      ];
    case 'tool_call_update': {
      const input = inputOf(update);
      return [...(input ? [{ kind: 'progress', key, input } as const] : []), ...callChanges(key, update)];
    }
    case 'turn_completed': {
      const usage = asObject(update.usage);
      memory.open = undefined;
      return [{ kind: 'tokens', add: sumOf(usage.inputTokens, usage.outputTokens) - sumOf(usage.cachedReadTokens) }];
    }
    case 'rewind_marker':
      memory.open = undefined;
      return [{ kind: 'retract', key: `prompt ${asNumber(update.target_prompt_index)}` }];
    default:
      return update.sessionUpdate ? [] : undefined;
  }
}
