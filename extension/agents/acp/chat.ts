import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorMessage } from '../../platform/failures';
import { asNumber, asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import { PickerName } from '../../protocol/chat';
import { wholeText, type Delivery } from '../../protocol/mail';
import type { Launch } from '../../protocol/runner';
import type { Grants } from '../agent';
import { commandsOf, type Chat, type ChatHost, type ChatLaunch } from '../chat';
import { contentText } from '../content';
import { StreamedItems } from '../streamedItems';
import { failureOf } from '../turns';
import { askingOf, callInput, callOutput } from './cards';
import type { AcpConnection } from './connection';
import { SessionOptions } from './options';
import { connectAcp, promptOf, type Quirks } from './protocol';

const STATUSES: Record<string, 'done' | 'failed'> = { completed: 'done', failed: 'failed' };
const PLAN_MARKS: Record<string, string> = { completed: '[x]', in_progress: '[>]' };
const RECORDED = /^(agent_message_chunk|tool_call|tool_call_update)$/;

/** Any agent that speaks the Agent Client Protocol. */
class AcpChat implements Chat {
  private readonly acp: AcpConnection;
  private readonly items: StreamedItems;
  private readonly options = new SessionOptions();
  /** How to answer each open request if its turn ends first. */
  private readonly cancellers = new Set<() => void>();
  /** Empty while history is replayed, which the store has already. */
  private sessionId = '';
  private openPrompts = 0;
  private isInterrupted = false;
  private failure: string | undefined;
  private count = 0;
  /** Says that the agent has the last message, before anything that it says to it is shown. */
  private giveReceipt: (() => void) | undefined;

  constructor(
    private readonly host: ChatHost,
    private readonly launch: Launch,
    private readonly grants: Grants,
    private readonly quirks: Quirks,
  ) {
    this.items = new StreamedItems(host.screen);
    this.acp = connectAcp(grants, {
      write: (message) => host.write(message),
      onNotification: (method, { sessionId, update }) =>
        method === 'session/update' && this.takeUpdate(sessionId, asObject(update)),
      onRequest: (method, params, abort) => this.ask(method, params, abort),
    });
  }

  take(message: JsonObject): void {
    this.acp.take(message);
  }

  async open(): Promise<void> {
    const { host, launch, grants, quirks } = this;
    const { agentCapabilities } = await this.acp.initialize();
    const opened = await this.openSession(asObject(agentCapabilities));
    this.sessionId = String(opened.sessionId);
    if (quirks.needsTranscript) mkdirSync(dirname(grants.transcript), { recursive: true, mode: 0o700 });
    host.bind({ id: this.sessionId, path: quirks.needsTranscript ? grants.transcript : null });
    this.showOptions(opened);
    // The model first, since the efforts are its own.
    for (const picker of PickerName.options) {
      const wanted = launch[picker];
      const { current, options } = this.options.pickers[picker];
      const option = options.find(({ id }) => id === wanted || id.endsWith(`#${wanted}`));
      if (option && option.id !== current) await this.choose(picker, option.id);
      else if (wanted !== null && !option && (picker === 'permissionMode' || !quirks.takesAsArguments))
        throw new Error(
          `it has no ${picker === 'permissionMode' ? 'mode' : picker} "${wanted}". Choose one of: ${options.map(({ id }) => id).join(', ') || 'none'}`,
        );
    }
  }

  async send(delivery: Delivery): Promise<void> {
    const { acp, host, quirks, sessionId } = this;
    const joined = this.openPrompts > 0;
    const text = wholeText(delivery);
    const took = (): void => {
      if (this.giveReceipt !== took) return;
      this.giveReceipt = undefined;
      this.items.close();
      this.record({ sessionUpdate: 'user_message_chunk', content: { type: 'text', text } });
      host.took(delivery.id, joined);
    };
    if (joined && quirks.steer !== 'second prompt') {
      if (!quirks.steer || delivery.images.length > 0)
        throw new Error(`this agent cannot be steered${quirks.steer ? ' with an image' : ''}`);
      await acp.request(quirks.steer.method, { sessionId, [quirks.steer.field]: text });
      return (this.giveReceipt = took)();
    }
    this.giveReceipt = took;
    this.openPrompts++;
    host.turnBegan();
    void acp
      .request('session/prompt', promptOf(sessionId, delivery, quirks))
      .catch((error: unknown) => ({ error: errorMessage(error) }))
      .then((result) => (took(), this.endPrompt(result)));
    // The protocol has no receipt. An answer to any later line, even a refusal, shows that the prompt has been read.
    void acp.request('_vela/ping', {}).then(took, took);
  }

  async interrupt(): Promise<void> {
    this.isInterrupted = this.openPrompts > 0;
    await this.acp.notify('session/cancel', { sessionId: this.sessionId });
    for (const cancel of this.cancellers) cancel();
  }

  async choose(picker: PickerName, option: string): Promise<void> {
    const [method, params] = this.options.requestFor(picker, option);
    const answer = await this.acp.request(method, { sessionId: this.sessionId, ...params });
    this.showOptions({ currentModeId: params.modeId, ...answer });
    // A mode may be named by a URL, which ends in the name that the agent's own option takes.
    this.host.remember({ [picker]: option.replace(/^https?:.*#/, ''), ...(picker === 'model' && { effort: null }) });
  }

  private async openSession({ loadSession, sessionCapabilities }: JsonObject): Promise<JsonObject> {
    const { acp, quirks } = this;
    const { resume, fork, cwd } = this.launch;
    const { mcp } = this.grants;
    const env = Object.entries({ ...this.launch.env, ...mcp?.env }).map(([name, value]) => ({ name, value }));
    const place = {
      cwd,
      mcpServers: mcp && !quirks.hasOwnMcp ? [{ name: 'vela', command: mcp.command, args: mcp.args, env }] : [],
    };
    const can = asObject(sessionCapabilities);
    if (resume === null) return acp.request('session/new', place);
    if (fork && !quirks.fork) return acp.request('session/fork', { ...place, sessionId: resume });
    const forked =
      fork && quirks.fork ? await acp.request(quirks.fork.method, quirks.fork.params(resume, cwd)) : undefined;
    const sessionId = forked
      ? (forked[quirks.fork?.field ?? ''] ?? asObject(forked.result)[quirks.fork?.field ?? ''])
      : resume;
    if (!loadSession && !can.resume) throw new Error('it cannot resume a conversation');
    return {
      ...(await acp.request(loadSession ? 'session/load' : 'session/resume', { ...place, sessionId })),
      sessionId,
    };
  }

  private endPrompt({ stopReason, error = this.failure }: JsonObject): void {
    if (--this.openPrompts > 0) return;
    this.failure = undefined;
    const { host, isInterrupted } = this;
    this.isInterrupted = false;
    this.items.close();
    this.record({ sessionUpdate: 'turn_completed' });
    for (const cancel of this.cancellers) cancel();
    if (stopReason === 'cancelled' || isInterrupted) host.turnEnded('interrupted');
    else if (typeof error === 'string') host.turnEnded(failureOf(error).reason, error);
    else if (stopReason === 'end_turn') host.turnEnded('finished');
    else host.turnEnded('api-error', `The agent stopped: ${String(stopReason).replaceAll('_', ' ')}.`);
  }

  private showOptions(carrier: JsonObject): void {
    this.options.take(carrier);
    this.host.screen.setState(this.options.pickers);
  }

  private takeUpdate(sessionId: unknown, update: JsonObject): void {
    const { screen } = this.host;
    const kind = String(update.sessionUpdate);
    if (kind === 'available_commands_update')
      screen.setState({
        commands: commandsOf(update.availableCommands),
      });
    if (sessionId !== this.sessionId) return;
    if (kind === 'usage_update')
      screen.setState({ context: { used: asNumber(update.used) ?? 0, size: asNumber(update.size) ?? 0 } });
    if (kind === 'config_option_update' || kind === 'current_mode_update') this.showOptions(update);
    if (RECORDED.test(kind) || kind === 'agent_thought_chunk') this.giveReceipt?.();
    if (RECORDED.test(kind)) {
      this.record(update);
      this.failure = this.quirks.failureText?.exec(contentText([update.content]))?.[1];
    }
    if (kind === 'agent_message_chunk') this.items.write('assistant', contentText([update.content]));
    if (kind === 'agent_thought_chunk') this.items.write('reasoning', contentText([update.content]));
    if (kind === 'tool_call' || kind === 'tool_call_update')
      this.items.tool(String(update.toolCallId), {
        name: asString(update.title),
        input: callInput(update),
        text: callOutput(update),
        status: STATUSES[String(update.status)],
      });
    if (kind !== 'plan') return;
    const steps = asObjects(update.entries).map(
      ({ status, content }) => `${PLAN_MARKS[String(status)] ?? '[ ]'} ${String(content)}`,
    );
    this.items.tool(`plan-${++this.count}`, { name: 'Plan', input: steps.join('\n'), status: 'done' });
  }

  private ask(method: string, params: JsonObject, abort: AbortSignal): Promise<JsonObject> | undefined {
    const { screen } = this.host;
    const call = screen.get(String(asObject(params.toolCall).toolCallId));
    const asking = askingOf(
      `card-${++this.count}`,
      method,
      params,
      this.quirks,
      call?.kind === 'tool' ? call.input : undefined,
    );
    if (!asking) return undefined;
    return new Promise((resolve) => {
      const settle = (answer: JsonObject): void => {
        this.cancellers.delete(cancel);
        screen.withdraw(asking.card.id);
        resolve(answer);
      };
      const cancel = (): void => settle(asking.cancelled);
      this.cancellers.add(cancel);
      abort.addEventListener('abort', cancel);
      screen.ask(asking.card, (answer) => settle(asking.respond(answer)));
    });
  }

  /** In the form in which Grok Build keeps its own, so that one reader serves for both. */
  private record(update: JsonObject): void {
    const line = { timestamp: Date.now(), params: { sessionId: this.sessionId, update } };
    if (this.quirks.needsTranscript)
      appendFileSync(this.grants.transcript, `${JSON.stringify(line)}\n`, { mode: 0o600 });
  }
}

export const acpChat = (args: string[], launch: Launch, grants: Grants, quirks: Quirks): ChatLaunch => ({
  args,
  cannotSteer: !quirks.steer,
  connect: (host) => new AcpChat(host, launch, grants, quirks),
});
