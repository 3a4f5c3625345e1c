import { randomUUID } from 'node:crypto';
import { asNumber, asObject, asObjects, asString, asStrings, type JsonObject } from '../../platform/json';
import type { Option, PickerName } from '../../protocol/chat';
import { wholeText, type Delivery } from '../../protocol/mail';
import type { Launch } from '../../protocol/runner';
import { Calls, commandsOf, type Chat, type ChatHost } from '../chat';
import { askingOf } from './cards';
import { ChatItems } from './chatItems';
import { failureKind } from './failures';

const MODES: Option[] = [
  { id: 'default', label: 'Ask', description: 'Asks before edits and commands' },
  { id: 'acceptEdits', label: 'Accept edits', description: 'Edits without asking' },
  { id: 'plan', label: 'Plan', description: 'Reads and plans, and changes nothing' },
  { id: 'auto', label: 'Auto', description: 'A model decides what needs asking' },
  { id: 'dontAsk', label: "Don't ask", description: 'Refuses what is not allowed already' },
];
/** Claude Code allows it only in a process that was started so. */
const BYPASS: Option = { id: 'bypassPermissions', label: 'Bypass', description: 'Never asks' };

/** Claude Code over stream-json. */
export class ClaudeChat implements Chat {
  private readonly calls = new Calls();
  private readonly items: ChatItems;
  /** Our deliveries, by the uuid that each was sent under. */
  private readonly sent = new Map<unknown, string>();
  /** Tasks, by the call that started each. */
  private readonly tasks = new Map<unknown, unknown>();
  private readonly chosen: Pick<Launch, PickerName>;
  private models: JsonObject[] = [];
  private modes = MODES;
  private inTurn = false;
  private apiError: unknown;

  constructor(
    private readonly host: ChatHost,
    { model, effort }: Launch,
  ) {
    this.items = new ChatItems(host.screen);
    this.chosen = { model, effort, permissionMode: null };
  }

  async open(): Promise<void> {
    const { models, commands, current_permission_mode: mode } = await this.call({ subtype: 'initialize' });
    this.models = asObjects(models);
    if (mode === BYPASS.id) this.modes = [...MODES, BYPASS];
    this.host.screen.setState({
      commands: commandsOf(commands),
    });
    this.takeMode(mode);
    this.refresh();
  }

  send(delivery: Delivery): Promise<void> {
    const uuid = randomUUID();
    const text = wholeText(delivery);
    const images = delivery.images.map(({ mediaType, data }) => ({
      type: 'image',
      source: { type: 'base64', media_type: mediaType, data },
    }));
    const content = images.length > 0 ? [...images, ...(text ? [{ type: 'text', text }] : [])] : text;
    this.sent.set(uuid, delivery.id);
    this.host.write({
      ...{ type: 'user', uuid, message: { role: 'user', content }, parent_tool_use_id: null },
      priority: delivery.steer ? 'next' : 'later',
      // Or else an "@path" in another session's text would pull that file in.
      ...(delivery.heading ? { client_composed: true } : { origin: { kind: 'human' } }),
    });
    return Promise.resolve();
  }

  async interrupt(): Promise<void> {
    await this.call({ subtype: 'interrupt' });
  }

  async choose(picker: PickerName, option: string): Promise<void> {
    const requests = {
      model: { subtype: 'set_model', model: option },
      effort: { subtype: 'apply_flag_settings', settings: { effortLevel: option } },
      permissionMode: { subtype: 'set_permission_mode', mode: option },
    };
    await this.call(requests[picker]);
    this.chosen[picker] = option;
    this.host.remember({ [picker]: option });
    this.refresh();
  }

  async aside(question: string): Promise<string> {
    return asString((await this.call({ subtype: 'side_question', question })).response) ?? '';
  }

  async control(itemId: string, control: 'background' | 'stop'): Promise<void> {
    if (control === 'stop') return void (await this.call({ subtype: 'stop_task', task_id: this.tasks.get(itemId) }));
    await this.call({ subtype: 'background_tasks', tool_use_id: itemId });
    this.items.changeTool(itemId, { controls: this.tasks.has(itemId) ? ['stop'] : [] });
  }

  take(message: JsonObject): void {
    switch (message.type) {
      case 'stream_event':
        return message.parent_tool_use_id ? undefined : this.items.takeStreamed(asObject(message.event));
      case 'assistant':
        if (!message.parent_tool_use_id) this.apiError = message.error;
        return this.items.takeAssistant(message);
      case 'user':
        return this.items.takeUser(message);
      case 'system':
        return this.takeSystem(message);
      case 'command_lifecycle':
        return message.state === 'started' ? this.takeStart(message.command_uuid) : undefined;
      case 'result':
        return this.takeResult(message);
      case 'control_request':
        return this.takeRequest(String(message.request_id), asObject(message.request));
      case 'control_cancel_request':
        return this.host.screen.withdraw(String(message.request_id));
      case 'control_response': {
        const { request_id: id, error, response } = asObject(message.response);
        this.calls.settle(id, typeof error === 'string' ? new Error(error) : asObject(response));
      }
    }
  }

  private call(request: JsonObject): Promise<JsonObject> {
    return this.calls.make((id) => this.host.write({ type: 'control_request', request_id: id, request }));
  }

  private begin(): void {
    if (!this.inTurn) this.host.turnBegan();
    this.inTurn = true;
  }

  private takeStart(uuid: unknown): void {
    const id = this.sent.get(uuid);
    const joined = this.inTurn;
    if (id === undefined) return;
    this.sent.delete(uuid);
    this.begin();
    this.host.took(id, joined);
  }

  private takeResult({ is_error: isError, terminal_reason: why, result, errors }: JsonObject): void {
    this.inTurn = false;
    if (asString(why)?.startsWith('aborted')) this.host.turnEnded('interrupted');
    else if (isError) this.host.turnEnded(failureKind(this.apiError), asString(result) ?? asStrings(errors).join(' '));
    else this.host.turnEnded('finished');
    this.refresh();
  }

  private takeSystem(message: JsonObject): void {
    const { subtype, tool_use_id: call } = message;
    if (message.permissionMode) this.takeMode(message.permissionMode);
    // Each turn begins so, also one that a background task's end has started.
    if (subtype === 'init') this.begin();
    if (subtype === 'compact_boundary') this.host.screen.notice('The conversation was compacted.');
    if (subtype === 'api_retry' && message.attempt === 1) this.host.screen.notice('The request failed. Retrying…');
    if (subtype === 'task_started') {
      this.tasks.set(call, message.task_id);
      this.items.changeTool(call, { controls: message.is_backgrounded ? ['stop'] : ['background', 'stop'] });
    }
    if (subtype === 'task_notification') {
      this.tasks.delete(call);
      this.items.changeTool(call, { controls: [] });
    }
    if (subtype !== 'background_tasks_changed') return;
    const kinds = asObjects(message.tasks).map((task) => task.task_type);
    this.host.setBackground(kinds.includes('local_agent') ? 'subagents' : kinds.length > 0 ? 'commands' : 'none');
  }

  private takeRequest(id: string, request: JsonObject): void {
    const reply = (fields: JsonObject): void =>
      this.host.write({ type: 'control_response', response: { request_id: id, ...fields } });
    const asking = askingOf(id, request);
    if (!asking) return reply({ subtype: 'error', error: `Vela Sessions cannot answer ${String(request.subtype)}.` });
    this.host.screen.ask(asking.card, (answer) => reply({ subtype: 'success', response: asking.respond(answer) }));
  }

  private takeMode(mode: unknown): void {
    const permissionMode = asString(mode) ?? null;
    if (permissionMode === this.chosen.permissionMode) return;
    this.chosen.permissionMode = permissionMode;
    this.host.remember({ permissionMode });
    this.host.screen.setState({ permissionMode: { current: permissionMode, options: this.modes } });
  }

  /** Asks, since `/model`, a fallback or the user's settings may have changed what is in force. */
  private refresh(): void {
    const { screen } = this.host;
    const show = ({ applied }: JsonObject): void => {
      const { model, effort } = asObject(applied);
      const matching = this.models.filter(({ resolvedModel }) => resolvedModel === model);
      const entry = matching.find(({ value }) => value === this.chosen.model) ?? matching[0];
      const options = this.models.map(({ value, displayName, description }) => ({
        id: String(value),
        label: String(displayName),
        description: asString(description),
      }));
      screen.setState({
        model: { current: asString(entry?.value ?? model) ?? this.chosen.model, options },
        effort: {
          current: asString(effort) ?? this.chosen.effort,
          options: asStrings(entry?.supportedEffortLevels).map((id) => ({ id, label: id })),
        },
        permissionMode: { current: this.chosen.permissionMode, options: this.modes },
      });
    };
    // A version that lacks either request only goes without that detail.
    this.call({ subtype: 'get_settings' }).then(show, () => show({}));
    this.call({ subtype: 'get_context_usage', detail: 'summary' }).then(
      ({ totalTokens, maxTokens }) =>
        screen.setState({ context: { used: asNumber(totalTokens) ?? 0, size: asNumber(maxTokens) ?? 0 } }),
      () => undefined,
    );
  }
}
