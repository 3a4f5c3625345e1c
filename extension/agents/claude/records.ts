import { asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import { contentText, sumOf, timeOf } from '../content';
import type { Change } from '../reader';
import { toolInput } from './toolInput';

const INJECTED =
  /^\s*(\[Request interrupted by user|<(local-command-\w+|bash-stdout|bash-stderr|task-notification|command-name)>)/;
const CONTEXT_BLOCK = /^\s*<(system-reminder|ide_opened_file|ide_selection)>[^]*?<\/\1>\s*/;
const PEER_MESSAGE = /^[^\n]*sent a message[^\n]*:\n([^]*)\n\n[^\n]*\n?$/;
const PASTE_TAG = /<pasted_content\b[^>\n]*>\n?|\n?<\/pasted_content\b[^>\n]*>/g;

const tagged = (text: string, tag: string): string | undefined =>
  new RegExp(`<${tag}>([^]*?)</${tag}>`).exec(text)?.[1];

function withoutContext(text: string): string {
  let rest = text;
  while (CONTEXT_BLOCK.test(rest)) rest = rest.replace(CONTEXT_BLOCK, '');
  return rest;
}

/** What the person or peer wrote, without what Claude Code wrapped around it. Empty if they wrote none of it. */
function promptText(content: unknown, origin: unknown): string {
  const blocks = typeof content === 'string' ? [content] : asObjects(content).map((block) => contentText([block]));
  const text = blocks.map(withoutContext).filter(Boolean).join('\n');
  const { kind, body } = asObject(origin);
  if (kind === 'peer') return asString(body) ?? PEER_MESSAGE.exec(text)?.[1] ?? text;
  if (kind === 'task-notification') return '';
  if (text.startsWith('<bash-input>')) return tagged(text, 'bash-input') ?? '';
  // A skill's record begins with <command-message>; a built-in command's with <command-name>.
  if (text.startsWith('<command-message>'))
    return [tagged(text, 'command-name'), tagged(text, 'command-args')].filter(Boolean).join(' ');
  return kind !== 'human' && INJECTED.test(text) ? '' : text.replace(PASTE_TAG, '');
}

function userChanges(record: JsonObject, time: number | undefined): Change[] {
  const { content } = asObject(record.message);
  const results = asObjects(content).filter((block) => block.type === 'tool_result');
  if (results.length > 0)
    return results.map((block) => ({
      kind: 'result',
      key: asString(block.tool_use_id) ?? '',
      text: contentText(block.content),
    }));
  if (record.isCompactSummary || (record.isMeta && asObject(record.origin).kind !== 'peer')) return [];
  const text = promptText(content, record.origin);
  if (!text) return [];
  if (record.parentUuid === undefined) return [{ kind: 'message', role: 'user', text, time }];
  // A rewind leaves its branch in the file; it shows as a second prompt with the same parent.
  const key = `after:${asString(record.parentUuid)?.slice(-17) ?? 'start'}`;
  return [
    { kind: 'retract', key },
    { kind: 'mark', key },
    { kind: 'message', role: 'user', text, time },
  ];
}

function assistantChanges(record: JsonObject, time: number | undefined, memory: JsonObject): Change[] {
  const message = asObject(record.message);
  if (message.model === '<synthetic>') return [];
  const blocks = typeof message.content === 'string' ? [{ text: message.content }] : asObjects(message.content);
  const changes = blocks.flatMap((block: JsonObject): Change[] => {
    if (block.type === 'tool_use' || block.type === 'server_tool_use')
      return [
        {
          kind: 'call',
          key: asString(block.id),
          tool: asString(block.name) ?? 'tool',
          input: toolInput(block.name, block.input),
          time,
        },
      ];
    const text = asString(block.text);
    return text ? [{ kind: 'message', role: 'assistant', text, time }] : [];
  });
  // Each block of a response is a record of its own, and each repeats the response's usage so far.
  const usage = asObject(message.usage);
  const tokens = sumOf(usage.input_tokens, usage.cache_creation_input_tokens, usage.output_tokens);
  const counted = memory.response === message.id ? sumOf(memory.tokens) : 0;
  Object.assign(memory, { response: message.id, tokens });
  return [...changes, { kind: 'tokens', add: tokens - counted }];
}

export function claudeChanges(record: JsonObject, memory: JsonObject): Change[] | undefined {
  switch (record.type) {
    case 'user':
      return record.message ? userChanges(record, timeOf(record.timestamp)) : undefined;
    case 'assistant':
      return record.message ? assistantChanges(record, timeOf(record.timestamp), memory) : undefined;
    case 'attachment': {
      // A prompt that joined a running turn is recorded nowhere else.
      const { type, prompt, origin, commandMode } = asObject(record.attachment);
      const text = type === 'queued_command' && commandMode !== 'task-notification' ? promptText(prompt, origin) : '';
      return text ? [{ kind: 'message', role: 'user', text, time: timeOf(record.timestamp) }] : [];
    }
    case 'custom-title':
      memory.renamed = true;
      return [{ kind: 'title', title: asString(record.customTitle) ?? '' }];
    case 'ai-title':
      return memory.renamed ? [] : [{ kind: 'title', title: asString(record.aiTitle) ?? '' }];
    case 'system':
    case 'summary':
    case 'mode':
    case 'permission-mode':
    case 'queue-operation':
    case 'file-history-snapshot':
      return [];
    default:
      return undefined;
  }
}
