import { asNumber, asObject, asObjects, asString, asStrings, parseJson, type JsonObject } from '../../platform/json';
import { contentText, inputText, sumOf, timeOf } from '../content';
import { message, type Change } from '../reader';
import { commandText } from './commandLine';
import { patchInput } from './patchInput';

/** Calls whose work is recorded again, and better, as items: a script's commands, say, each with its output. */
const RECORDED_AS_ITEMS = new Set([
  'exec',
  'wait',
  'exec_command',
  'write_stdin',
  'shell',
  'shell_command',
  'apply_patch',
]);
const INJECTED = /^\s*(<(environment_context|user_instructions|turn_aborted|skill)>|# AGENTS\.md instructions)/;

const KNOWN_HISTORY_MODES: unknown[] = [undefined, null, 'legacy', 'paginated'];

type Time = number | undefined;

function itemChanges(item: JsonObject, time: Time): Change[] {
  const call = (tool: string, input: string, result?: string): Change[] => [
    { kind: 'call', tool, input, result, time },
  ];
  switch (item.type) {
    case 'UserMessage':
      return message('user', contentText(item.content), time);
    case 'AgentMessage':
      return message('assistant', contentText(item.content), time);
    case 'Plan':
      return message('assistant', asString(item.text), time);
    case 'CommandExecution': {
      const status = item.exit_code ? `\nExit code ${JSON.stringify(item.exit_code)}` : '';
      return call('shell', commandText(item.command), (asString(item.aggregated_output) ?? '').trimEnd() + status);
    }
    case 'FileChange': {
      const files = Object.entries(asObject(item.changes));
      const changes = files.map(([path, change]) => {
        const { type, unified_diff: diff, content } = asObject(change);
        return { path, kind: type, text: asString(diff ?? content) ?? '' };
      });
      return call('apply_patch', patchInput(changes), asString(item.stdout));
    }
    case 'McpToolCall': {
      const result = contentText(asObject(item.result).content) || asString(asObject(item.error).message);
      return call(asStrings([item.server, item.tool]).join('.'), inputText(item.arguments), result);
    }
    default:
      return [];
  }
}

function eventChanges(event: JsonObject, time: Time, memory: JsonObject): Change[] {
  switch (event.type) {
    case 'item_completed':
      // A rollout with the older events may hold some items as well, which repeat them.
      return memory.items || asObject(event.item).type === 'Plan' ? itemChanges(asObject(event.item), time) : [];
    case 'user_message':
      return memory.items ? [] : message('user', asString(event.message), time);
    case 'agent_message':
      return memory.items ? [] : message('assistant', asString(event.message), time);
    case 'thread_rolled_back':
      return [{ kind: 'retractTurns', count: asNumber(event.num_turns) ?? 0 }];
    case 'token_count': {
      const usage = asObject(asObject(event.info).total_token_usage);
      const total = sumOf(usage.input_tokens, usage.output_tokens) - sumOf(usage.cached_input_tokens);
      const add = Math.max(0, total - sumOf(memory.tokens));
      if (event.info) memory.tokens = total;
      return [{ kind: 'tokens', add }];
    }
    default:
      return [];
  }
}

function outputText(output: unknown): string {
  const text = contentText(asObject(output).content ?? output);
  // Older versions wrap a command's output in JSON.
  return (text.startsWith('{"output":') && asString(asObject(parseJson(text)).output)) || text;
}

function responseChanges(item: JsonObject, time: Time, memory: JsonObject): Change[] {
  const key = asString(item.call_id);
  switch (item.type) {
    case 'function_call':
    case 'custom_tool_call':
    case 'local_shell_call':
    case 'web_search_call': {
      const tool = asString(item.name) ?? item.type.replace(/_call$/, '');
      if (memory.items && (RECORDED_AS_ITEMS.has(tool) || asString(item.namespace)?.startsWith('mcp__'))) return [];
      const input = item.action ?? item.input ?? parseJson(asString(item.arguments) ?? '') ?? item.arguments;
      const { command } = asObject(input);
      return [{ kind: 'call', key, tool, input: command ? commandText(command) : inputText(input), time }];
    }
    case 'function_call_output':
    case 'custom_tool_call_output':
      return key ? [{ kind: 'result', key, text: outputText(item.output) }] : [];
    default:
      return [];
  }
}

/** The first rollouts hold bare response items, with no events to tell prompts from injected context. */
function bareChanges(item: JsonObject, memory: JsonObject): Change[] | undefined {
  if (item.type === 'message' && (item.role === 'user' || item.role === 'assistant')) {
    const written = asObjects(item.content).filter((block) => !INJECTED.test(asString(block.text) ?? ''));
    return message(item.role, contentText(written), undefined);
  }
  if (asString(item.call_id)) return responseChanges(item, undefined, memory);
  return item.record_type || 'instructions' in item ? [] : undefined;
}

export function codexChanges(record: JsonObject, memory: JsonObject): Change[] | undefined {
  const payload = asObject(record.payload);
  switch (record.type) {
    case 'session_meta':
      memory.items ??= payload.history_mode === 'paginated';
      return KNOWN_HISTORY_MODES.includes(payload.history_mode)
        ? []
        : [{ kind: 'skipped', problem: `its history mode, ${JSON.stringify(payload.history_mode)}, is new to us` }];
    case 'event_msg':
      return eventChanges(payload, timeOf(record.timestamp), memory);
    case 'response_item':
      return responseChanges(payload, timeOf(record.timestamp), memory);
    default:
      return bareChanges(record, memory);
  }
}
