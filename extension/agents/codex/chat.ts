import { asNumber, asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import type { PickerName } from '../../protocol/chat';
import type { Delivery } from '../../protocol/mail';
import type { Launch } from '../../protocol/runner';
import type { Grants } from '../agent';
import { commandsOf, type Chat, type ChatHost } from '../chat';
import { DENY, newCard } from '../elicitation';
import { Rpc } from './appServer';
import { askingOf } from './cards';
import { chatItemOf } from './chatItems';
import { ChatSettings } from './chatSettings';
import { RunningCommands } from './commands';
import { TOOLLESS_SETTINGS } from './options';
import { turnParams } from './turnInput';

const COMMANDS = [
  { name: '/compact', description: 'Summarise the conversation to free up context' },
  { name: '/review', description: 'Review the uncommitted changes, or what you name' },
];
const ASIDE_INSTRUCTIONS =
  'The next message is a side question. Answer it from the conversation so far. Use no tool and do not go on with earlier work.';
const DELTA = /^item\/(agentMessage|plan|reasoning|commandExecution)\/\w*delta$/i;

/** Codex over its app-server. */
export class CodexChat implements Chat {
  private readonly rpc: Rpc;
  private readonly commands: RunningCommands;
  /** What takes the notifications of each side thread. */
  private readonly asides = new Map<unknown, (method: string, params: JsonObject) => void>();
  private settings = new ChatSettings({}, [], {});
  private mcpServers: string[] = [];
  private threadId = '';
  private hasHistory: boolean;
  private turn: { id: unknown; hasInput: boolean; hasPlan: boolean } | undefined;
  /** A command's turn has no message by which to know it. */
  private commandDelivery: string | undefined;

  constructor(
    private readonly host: ChatHost,
    private readonly launch: Launch,
    private readonly grants: Grants,
  ) {
    this.rpc = new Rpc((message) => host.write(message));
    this.commands = new RunningCommands((hasAny) => host.setBackground(hasAny ? 'commands' : 'none'));
    this.hasHistory = launch.resume !== null;
  }

  async open(): Promise<void> {
    const { rpc, host } = this;
    const { resume, fork, cwd } = this.launch;
    await rpc.initialize();
    await rpc.addSkills(this.grants);
    // With a `cwd`, Codex would record the folder as trusted. Its own directory is the same one.
    const [opened, models, { config }, skills] = await Promise.all([
      resume
        ? rpc.request(fork ? 'thread/fork' : 'thread/resume', { threadId: resume, excludeTurns: true })
        : rpc.request('thread/start', { threadSource: 'user' }),
      rpc.request('model/list', {}),
      rpc.request('config/read', { cwd }),
      rpc.request('skills/list', {}),
    ]);
    const { id, path } = asObject(opened.thread);
    this.threadId = String(id);
    this.settings = new ChatSettings(opened, asObjects(models.data), asObject(config));
    this.mcpServers = Object.keys(asObject(asObject(config).mcp_servers));
    host.bind({ id: this.threadId, path: asString(path) ?? null });
    const enabledSkills = asObjects(skills.data)
      .flatMap((entry) => asObjects(entry.skills))
      .filter(({ enabled }) => enabled);
    host.screen.setState({ ...this.settings.pickers, commands: [...COMMANDS, ...commandsOf(enabledSkills, '$')] });
  }

  async send(delivery: Delivery): Promise<void> {
    const { rpc, threadId } = this;
    const [, command, instructions] =
      (!delivery.heading && /^\/(compact|review)(?:\s+(\S[^]*))?\s*$/.exec(delivery.text)) || [];
    if (!command) return void (await rpc.request('turn/start', turnParams(threadId, delivery)));
    this.commandDelivery = delivery.id;
    const target = instructions ? { type: 'custom', instructions } : { type: 'uncommittedChanges' };
    await (command === 'compact'
      ? rpc.request('thread/compact/start', { threadId })
      : rpc.request('review/start', { threadId, target }));
  }

  async interrupt(): Promise<void> {
    if (this.turn) await this.rpc.request('turn/interrupt', { threadId: this.threadId, turnId: this.turn.id });
  }

  async choose(picker: PickerName, option: string): Promise<void> {
    const update = (params: JsonObject): Promise<unknown> =>
      this.rpc.request('thread/settings/update', { threadId: this.threadId, ...params });
    this.host.remember(await this.settings.choose(picker, option, update));
    this.host.screen.setState(this.settings.pickers);
  }

  async aside(question: string): Promise<string> {
    const { rpc } = this;
    // Key by key, since a table would replace the server that our own options define.
    const servers = Object.fromEntries(this.mcpServers.map((name) => [`mcp_servers.${name}.enabled`, false]));
    const side = {
      ...{ ephemeral: true, sandbox: 'read-only', approvalPolicy: 'never', developerInstructions: ASIDE_INSTRUCTIONS },
      config: { ...TOOLLESS_SETTINGS, ...servers },
    };
    const { thread } = await (this.hasHistory
      ? rpc.request('thread/fork', { ...side, threadId: this.threadId, excludeTurns: true })
      : rpc.request('thread/start', side));
    const threadId = asObject(thread).id;
    try {
      return await new Promise<string>((resolve, reject) => {
        let answer = '';
        this.asides.set(threadId, (method, { item, turn }) => {
          if (asObject(item).type === 'agentMessage') answer = asString(asObject(item).text) ?? '';
          const { error } = asObject(turn);
          if (error) reject(new Error(asString(asObject(error).message)));
          else if (method === 'turn/completed') resolve(answer);
        });
        rpc.request('turn/start', { threadId, input: [{ type: 'text', text: question }] }).catch(reject);
      });
    } finally {
      this.asides.delete(threadId);
      await rpc.request('thread/unsubscribe', { threadId });
    }
  }

  async control(itemId: string): Promise<void> {
    const processId = this.commands.processes.get(itemId);
    await this.rpc.request('thread/backgroundTerminals/terminate', { threadId: this.threadId, processId });
  }

  take(message: JsonObject): void {
    if (this.rpc.take(message)) return;
    const method = String(message.method);
    const params = asObject(message.params);
    this.commands.take(message);
    // A subagent's requests need the same person, so they are taken whichever thread they are from.
    if (message.id !== undefined) this.takeRequest(message.id, method, params);
    else if (method === 'serverRequest/resolved') this.host.screen.withdraw(String(params.requestId));
    else if (params.threadId === this.threadId) this.takeNotification(method, params);
    else this.asides.get(params.threadId)?.(method, params);
  }

  private takeRequest(id: unknown, method: string, params: JsonObject): void {
    const { host } = this;
    const item = host.screen.get(String(params.itemId));
    const asking = askingOf(String(id), method, params, item?.kind === 'tool' ? item.input : '');
    if (asking) host.screen.ask(asking.card, (answer) => host.write({ id, result: asking.respond(answer) }));
    else host.write({ id, error: { code: -32601, message: `Vela Sessions cannot answer ${method}.` } });
  }

  private takeNotification(method: string, params: JsonObject): void {
    const { host } = this;
    if (DELTA.test(method)) return host.screen.append(String(params.itemId), asString(params.delta) ?? '');
    switch (method) {
      case 'turn/started':
        this.turn = { id: asObject(params.turn).id, hasInput: false, hasPlan: false };
        host.turnBegan();
        if (this.commandDelivery) host.took(this.commandDelivery, false);
        return void (this.commandDelivery = undefined);
      case 'item/started':
      case 'item/completed':
        return this.takeItem(asObject(params.item), method === 'item/completed');
      case 'turn/plan/updated': {
        const steps = asObjects(params.plan).map(
          ({ step, status }) => `${status === 'completed' ? '☑' : '☐'} ${String(step)}`,
        );
        const list = { title: 'Steps', input: '', text: steps.join('\n'), controls: [] };
        return host.screen.put({ id: `steps ${String(params.turnId)}`, kind: 'tool', status: 'done', ...list });
      }
      case 'thread/tokenUsage/updated': {
        const { last, modelContextWindow } = asObject(params.tokenUsage);
        const [used = 0, size] = [asNumber(asObject(last).totalTokens), asNumber(modelContextWindow)];
        return host.screen.setState({ context: size ? { used, size } : null });
      }
      case 'error':
        return params.willRetry ? host.screen.notice(String(asObject(params.error).message)) : undefined;
      case 'turn/completed':
        return this.takeEnd(asObject(params.turn));
    }
  }

  private takeItem(item: JsonObject, isComplete: boolean): void {
    const { host, turn } = this;
    const shown = chatItemOf(item, isComplete);
    if (shown) host.screen.put(shown);
    if (turn && item.type === 'plan') turn.hasPlan = true;
    if (!turn || item.type !== 'userMessage' || isComplete) return;
    if (typeof item.clientId === 'string') host.took(item.clientId, turn.hasInput);
    turn.hasInput = this.hasHistory = true;
  }

  private takeEnd({ status, error }: JsonObject): void {
    const { codexErrorInfo: kind, message } = asObject(error);
    const hasPlan = this.turn?.hasPlan && status === 'completed';
    this.turn = undefined;
    if (hasPlan) this.offerPlan();
    if (status !== 'failed') this.host.turnEnded(status === 'interrupted' ? 'interrupted' : 'finished');
    else this.host.turnEnded(kind === 'usageLimitExceeded' ? 'usage-limit' : 'api-error', asString(message));
  }

  /** Codex ends its turn with a plan, and leaves the question to its interface. */
  private offerPlan(): void {
    const { host } = this;
    const choices = [
      { id: 'approve', label: 'Approve' },
      { id: DENY.id, label: 'Keep Planning' },
    ];
    const card = newCard({ id: 'plan', kind: 'plan', title: 'Go ahead with this plan?', choices, takesFeedback: true });
    host.screen.ask(card, ({ choice, feedback }) => {
      if (choice === DENY.id) return feedback ? host.say(feedback) : undefined;
      this.choose('permissionMode', this.settings.sandbox ?? 'read-only').then(
        () => host.say('Carry out the plan.'),
        (error: Error) => host.screen.notice(error.message, true),
      );
    });
  }
}
