import { asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import type { ChatItem } from '../../protocol/chat';
import { callLine } from '../../protocol/wording';
import type { ChatScreen } from '../chat';
import { contentText } from '../content';
import { toolInput } from './toolInput';

type Tool = Extract<ChatItem, { kind: 'tool' }>;

/** Puts what Claude Code streams on a chat's screen. */
export class ChatItems {
  /** The response that is being streamed. Each of its blocks comes again, whole. */
  private response: unknown;

  constructor(private readonly screen: ChatScreen) {}

  takeStreamed(event: JsonObject): void {
    const { screen } = this;
    if (event.type === 'message_start') this.response = asObject(event.message).id;
    const id = `${String(this.response)}:${String(event.index)}`;
    const { type } = asObject(event.content_block);
    const { text, thinking } = asObject(event.delta);
    const item = screen.get(id);
    if (type === 'text' || type === 'thinking')
      screen.put({ id, kind: type === 'text' ? 'assistant' : 'reasoning', text: '', status: 'running' });
    else if (event.type === 'content_block_delta') screen.append(id, asString(text ?? thinking) ?? '');
    else if (event.type === 'content_block_stop' && item && 'status' in item) screen.put({ ...item, status: 'done' });
  }

  takeAssistant({ message, uuid, parent_tool_use_id: parent, error }: JsonObject): void {
    const { screen } = this;
    const { id: response, content } = asObject(message);
    for (const block of asObjects(content)) {
      if (block.type === 'tool_use' || block.type === 'server_tool_use') {
        const input = toolInput(block.name, block.input);
        const title = callLine(String(block.name), input);
        // A subagent's steps show as the progress of the call that started it.
        if (typeof parent === 'string') screen.append(parent, `${title}\n`);
        else
          screen.put({ id: String(block.id), kind: 'tool', title, input, text: '', status: 'running', controls: [] });
      } else if (block.tool_use_id) this.takeResult(block);
      else if (typeof block.text === 'string' && !parent && !error && response !== this.response)
        screen.put({ id: String(uuid), kind: 'assistant', text: block.text, status: 'done' });
    }
  }

  takeUser({ message }: JsonObject): void {
    for (const block of asObjects(asObject(message).content)) if (block.type === 'tool_result') this.takeResult(block);
  }

  changeTool(id: unknown, changes: Partial<Tool>): void {
    const item = this.screen.get(String(id));
    if (item?.kind === 'tool') this.screen.put({ ...item, ...changes });
  }

  private takeResult({ tool_use_id: id, content, is_error: isError }: JsonObject): void {
    this.changeTool(id, { text: contentText(content), status: isError ? 'failed' : 'done' });
  }
}
