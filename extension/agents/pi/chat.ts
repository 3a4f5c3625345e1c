import { asNumber, asObject, asObjects, asString, asStrings, type JsonObject } from '../../platform/json';
import type { CardAnswer, PickerName } from '../../protocol/chat';
import { wholeText, type Delivery } from '../../protocol/mail';
import { Calls, commandsOf, type Chat, type ChatHost } from '../chat';
import { contentText, inputText } from '../content';
import { changedLines } from '../edits';
import { ALLOW, DENY, newCard, SKIP, SUBMIT, type Asking } from '../elicitation';
import { StreamedItems } from '../streamedItems';
import { failureOf } from '../turns';
import { endingOf, isTurnOver } from './events';

export const EFFORTS = ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];

function toolInput(args: JsonObject): string {
  const edits = asObjects(args.edits ?? [args]).filter(({ newText }) => typeof newText === 'string');
  if (typeof args.path !== 'string' || edits.length === 0) return inputText(args);
  return [args.path, ...edits.flatMap(({ oldText, newText }) => ['@@', ...changedLines(oldText, newText)])].join('\n');
}

/** An extension's dialog, which is also how OMP asks for approval. */
function askingOf(id: string, { method, title, message, options }: JsonObject): Asking | undefined {
  const [heading = '', ...rest] = (asString(title) ?? '').split('\n');
  const offered = asStrings(options).map((label) => ({ id: label, label }));
  const permission = { id, kind: 'permission', title: heading, body: asString(message) ?? rest.join('\n') } as const;
  if (method === 'confirm')
    return {
      card: newCard({ ...permission, choices: [ALLOW, DENY] }),
      respond: ({ choice }) => ({ confirmed: choice === ALLOW.id }),
    };
  if (method === 'select' && offered[0]?.id === 'Approve')
    return { card: newCard({ ...permission, choices: offered }), respond: ({ choice }) => ({ value: choice }) };
  if (method !== 'select' && method !== 'input' && method !== 'editor') return undefined;
  const question = { id, header: '', text: asString(title) ?? '', options: offered, multiple: false, secret: false };
  return {
    card: newCard({ id, kind: 'question', title: 'The agent asks', questions: [question], choices: [SUBMIT, SKIP] }),
    respond: ({ choice, answers }: CardAnswer) =>
      choice === SUBMIT.id ? { value: answers?.[id]?.[0] ?? '' } : { cancelled: true },
  };
}

/** Pi or OMP over their RPC lines. */
export class PiChat implements Chat {
  private readonly calls = new Calls();
  private readonly items: StreamedItems;
  private readonly cards = new Set<string>();
  /** Sent, and not yet seen in the conversation. */
  private untaken: string | undefined;
  private isInTurn = false;
  private hasPrompt = false;
  private answer: JsonObject = {};

  constructor(
    private readonly host: ChatHost,
    private readonly isOmp: boolean,
  ) {
    this.items = new StreamedItems(host.screen);
  }

  async open(): Promise<void> {
    await this.refresh();
    // OMP announces its own, and would answer with an error that names no request.
    if (!this.isOmp) this.takeCommands(await this.call('get_commands'));
  }

  async send(delivery: Delivery): Promise<void> {
    const images = delivery.images.map(({ mediaType, data }) => ({ type: 'image', mimeType: mediaType, data }));
    this.untaken = delivery.id;
    const { disposition, agentInvoked } = await this.call('prompt', {
      message: wholeText(delivery),
      images,
      streamingBehavior: delivery.steer ? 'steer' : 'followUp',
    });
    // A command that has been dealt with on the spot starts no turn.
    if (disposition !== 'handled' && agentInvoked !== false) return;
    this.takePrompt();
    if (!this.isInTurn) this.endTurn({});
  }

  async interrupt(): Promise<void> {
    for (const id of this.cards) this.reply(id, { cancelled: true });
    await this.call('abort');
  }

  async choose(picker: PickerName, option: string): Promise<void> {
    const [, provider, modelId] = /^([^/]*)\/(.*)$/.exec(option) ?? [];
    await (picker === 'model'
      ? this.call('set_model', { provider, modelId })
      : this.call('set_thinking_level', { level: option }));
    this.host.remember({ [picker]: option });
    await this.refresh();
  }

  take(event: JsonObject): void {
    const { items } = this;
    const [message, call] = [asObject(event.message), String(event.toolCallId)];
    if (isTurnOver(this.isOmp, event)) return this.endTurn(event);
    switch (event.type) {
      case 'response':
        return void this.calls.settle(
          event.id,
          event.success ? asObject(event.data) : new Error(asString(event.error)),
        );
      case 'agent_start':
        this.isInTurn = true;
        return this.host.turnBegan();
      case 'message_update': {
        const { type, delta } = asObject(event.assistantMessageEvent);
        if (type === 'text_delta' || type === 'thinking_delta')
          items.write(type === 'text_delta' ? 'assistant' : 'reasoning', asString(delta) ?? '');
        return;
      }
      case 'message_end':
        items.close();
        if (message.role === 'assistant') this.answer = message;
        return message.role === 'user' ? this.takePrompt() : undefined;
      case 'tool_execution_start':
        return items.tool(call, { name: asString(event.toolName), input: toolInput(asObject(event.args)) });
      case 'tool_execution_update':
        return items.tool(call, { text: contentText(asObject(event.partialResult).content) });
      case 'tool_execution_end':
        return items.tool(call, {
          text: contentText(asObject(event.result).content),
          status: event.isError ? 'failed' : 'done',
        });
      case 'available_commands_update':
        return this.takeCommands(event);
      case 'command_output':
        return this.host.screen.notice(asString(event.text) ?? '');
      case 'extension_ui_request':
        return this.ask(String(event.id), event);
    }
  }

  private call(type: string, fields: JsonObject = {}): Promise<JsonObject> {
    return this.calls.make((id) => this.host.write({ id, type, ...fields }));
  }

  private takePrompt(): void {
    if (this.untaken !== undefined) this.host.took(this.untaken, this.hasPrompt);
    this.untaken = undefined;
    this.hasPrompt = true;
  }

  private endTurn(event: JsonObject): void {
    const { ending, text } = endingOf(this.answer, event);
    this.isInTurn = this.hasPrompt = false;
    this.answer = {};
    for (const id of this.cards) this.reply(id, { cancelled: true });
    if (ending === 'failed') this.host.turnEnded(failureOf(text).reason, text);
    else this.host.turnEnded(ending);
    this.refresh().catch(() => undefined); // the pickers stay as they were
  }

  private ask(id: string, request: JsonObject): void {
    const asking = askingOf(id, request);
    if (request.method === 'notify')
      this.host.screen.notice(asString(request.message) ?? '', request.notifyType === 'error');
    if (request.method === 'cancel') this.host.screen.withdraw(String(request.targetId));
    if (!asking) return;
    this.cards.add(id);
    this.host.screen.ask(asking.card, (answer) => this.reply(id, asking.respond(answer)));
  }

  private reply(id: string, fields: JsonObject): void {
    this.cards.delete(id);
    this.host.screen.withdraw(id);
    this.host.write({ type: 'extension_ui_response', id, ...fields });
  }

  private takeCommands({ commands }: JsonObject): void {
    this.host.screen.setState({ commands: commandsOf(commands) });
  }

  private async refresh(): Promise<void> {
    const [state, { models }, stats] = await Promise.all([
      this.call('get_state'),
      this.call('get_available_models'),
      this.call('get_session_stats'),
    ]);
    const idOf = ({ provider, id }: JsonObject): string => `${String(provider)}/${String(id)}`;
    const model = asObject(state.model);
    const { tokens, contextWindow } = asObject(stats.contextUsage ?? state.contextUsage);
    this.host.bind({ id: String(state.sessionId), path: asString(state.sessionFile) ?? null });
    this.host.screen.setState({
      model: {
        current: state.model ? idOf(model) : null,
        options: asObjects(models).map((each) => ({
          id: idOf(each),
          label: asString(each.name) ?? idOf(each),
          description: asString(each.provider),
        })),
      },
      effort: {
        current: asString(state.thinkingLevel) ?? null,
        options: model.reasoning ? EFFORTS.map((id) => ({ id, label: id })) : [],
      },
      context: { used: asNumber(tokens) ?? 0, size: asNumber(contextWindow) ?? 0 },
    });
  }
}
