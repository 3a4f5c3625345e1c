import { asObject, asObjects, asString, asStrings, type JsonObject } from '../../platform/json';
import type { ChatItem } from '../../protocol/chat';
import { callLine } from '../../protocol/wording';
import { contentText, inputText } from '../content';
import { commandLine } from './commandLine';
import { patchInput } from './patchInput';

/** A call's name, input and output. */
function callOf(item: JsonObject): [string, string, string?] | undefined {
  switch (item.type) {
    case 'commandExecution': {
      const exit = item.exitCode ? `\nExit code ${JSON.stringify(item.exitCode)}` : '';
      return [
        'shell',
        commandLine(item.command),
        ((asString(item.aggregatedOutput) ?? '').trimEnd() + exit).trimStart(),
      ];
    }
    case 'fileChange': {
      const changes = asObjects(item.changes).map(({ path, kind, diff }) => ({
        path: String(path),
        kind: asObject(kind).type,
        text: asString(diff) ?? '',
      }));
      return ['apply_patch', patchInput(changes)];
    }
    case 'mcpToolCall': {
      const output = contentText(asObject(item.result).content) || asString(asObject(item.error).message);
      return [asStrings([item.server, item.tool]).join('.'), inputText(item.arguments), output];
    }
    case 'webSearch':
      return ['web_search', asString(item.query) ?? ''];
    case 'imageView':
      return ['view_image', asString(item.path) ?? ''];
    case 'collabAgentToolCall':
      return [String(item.tool), asString(item.prompt) ?? ''];
    default:
      return undefined;
  }
}

const questionsText = (questions: unknown): string[] =>
  asObjects(questions).map(({ title, options }) =>
    [String(title), ...asStrings(options).map((option) => `- ${option}`)].join('\n'),
  );

/** A thread's item as a chat shows it, if it does. */
export function chatItemOf(item: JsonObject, isComplete: boolean): ChatItem | undefined {
  const id = String(item.id);
  const hasFailed = item.status === 'failed' || item.status === 'declined';
  const status = hasFailed ? 'failed' : isComplete ? 'done' : 'running';
  switch (item.type) {
    case 'agentMessage':
    case 'plan':
      return { id, kind: 'assistant', status, text: asString(item.text) || questionsText(item.questions).join('\n\n') };
    case 'exitedReviewMode':
      return { id, kind: 'assistant', status, text: asString(item.review) ?? '' };
    case 'reasoning':
      return {
        id,
        kind: 'reasoning',
        status,
        text: [...asStrings(item.summary), ...asStrings(item.content)].join('\n\n'),
      };
    case 'contextCompaction':
      return {
        id,
        kind: 'notice',
        isProblem: false,
        text: isComplete ? 'The conversation was compacted.' : 'Compacting…',
      };
  }
  const [tool, input = '', text = ''] = callOf(item) ?? [];
  // Codex moves a long command to the background by itself.
  const controls = status === 'running' && item.processId ? ['stop' as const] : [];
  return tool === undefined
    ? undefined
    : { id, kind: 'tool', title: callLine(tool, input), input, text, status, controls };
}
