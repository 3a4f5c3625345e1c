import { asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import { contentText, inputText, sumOf, timeOf } from '../content';
import { message, type Change } from '../reader';

function messageChanges(entry: JsonObject, time: number | undefined): Change[] {
  switch (entry.role) {
    case 'user':
      return entry.synthetic || entry.attribution === 'agent' ? [] : message('user', contentText(entry.content), time);
    case 'assistant': {
      const usage = asObject(entry.usage);
      const blocks = asObjects(entry.content).flatMap((block): Change[] =>
        block.type === 'toolCall'
          ? [
              {
                kind: 'call',
                key: asString(block.id),
                tool: asString(block.name) ?? 'tool',
                input: inputText(block.arguments),
                time,
              },
            ]
          : message('assistant', asString(block.text), time),
      );
      return [...blocks, { kind: 'tokens', add: sumOf(usage.input, usage.output, usage.cacheWrite) }];
    }
    case 'toolResult':
      return [{ kind: 'result', key: asString(entry.toolCallId) ?? '', text: contentText(entry.content) }];
    case 'bashExecution':
      return [
        { kind: 'call', tool: 'shell', input: asString(entry.command) ?? '', result: asString(entry.output), time },
      ];
    default:
      return [];
  }
}

export function piChanges(record: JsonObject): Change[] | undefined {
  switch (record.type) {
    case 'message':
      return messageChanges(asObject(record.message), timeOf(record.timestamp));
    case 'session':
    case 'session_info':
    case 'title':
    case 'title_change':
      return [{ kind: 'title', title: asString(record.title ?? record.name) ?? '' }];
    default:
      return undefined;
  }
}
