import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Driver, Grants, HookReport } from '../agents/agent';
import type { Chat, ChatHost } from '../agents/chat';
import { errorMessage } from '../platform/failures';
import { asObject, parseJson } from '../platform/json';
import { keepTail, readLines } from '../platform/lines';
import { exitCodeOf } from '../platform/programs';
import type { ChatAction } from '../protocol/chat';
import type { Delivery, Ending } from '../protocol/mail';
import type { Binding, Launch } from '../protocol/runner';
import type { Activity } from '../protocol/session';
import { ChatLog } from './chatLog';
import { LiveAgent } from './liveAgent';
import { askAboutOwn } from './ownCommands';
import { ShellCommands } from './shellCommands';

/** For its last words. A descendant may hold the pipes open for ever. */
const DRAIN_MS = 100;
const NO_REASON = { reason: null, detail: null };

/** An agent that is driven over its chat protocol. */
export class ChatAgent extends LiveAgent {
  readonly log: ChatLog;
  private readonly shells: ShellCommands;
  private opened: (chat: Chat) => void = () => undefined;
  private readonly chat = new Promise<Chat>((resolve) => (this.opened = resolve));
  private phase: 'starting' | 'in-turn' | 'idle' = 'starting';
  private hasSubagents = false;
  private outcome: Pick<Activity, 'reason' | 'detail'> = NO_REASON;

  constructor(launch: Launch, driver: Driver) {
    super(launch, driver);
    this.log = new ChatLog(launch.stored);
    this.shells = new ShellCommands(launch, this.log);
    this.log.events.subscribe(({ type }) => type === 'state' && this.report());
  }

  protected takeReport({ conversation }: HookReport): void {
    if (conversation) this.bind(conversation);
  }

  act(action: ChatAction): void {
    this.reporter.update({ personAt: Date.now() });
    this.perform(action).catch((error: unknown) => this.log.notice(errorMessage(error), true));
  }

  protected async spawn(grants: Grants): Promise<void> {
    const prepared = await this.driver.prepareChat(this.launch, grants);
    if (this.ending) return;
    const { command, cwd } = this.launch;
    const env = { ...this.launch.env, ...prepared.env };
    const child = spawn(command[0], [...command.slice(1), ...prepared.args], { cwd, env, windowsHide: true });
    await once(child, 'spawn');
    this.own(child.pid ?? 0);
    const stderr = keepTail(child.stderr);
    const chat = prepared.connect(this.hostFor((message) => child.stdin.write(`${JSON.stringify(message)}\n`)));
    child.stdin.on('error', () => undefined); // its exit says why it stopped reading
    child.on('exit', (exitCode, signal) => {
      const code = exitCodeOf(exitCode, signal);
      setTimeout(() => void this.end(code, code ? `exit code ${code}: ${stderr()}` : null), DRAIN_MS);
    });
    readLines(child.stdout, (line) => this.ending || chat.take(asObject(parseJson(line))));
    this.reporter.update({ pid: child.pid, canSteer: !prepared.cannotSteer });
    await chat.open();
    this.opened(chat);
    if (this.task) this.courier.hand(this.task);
    else if (this.phase === 'starting') this.phase = 'idle';
    this.report();
  }

  protected interruptTurn(): void {
    this.act({ type: 'interrupt' });
  }

  protected async hand(delivery: Delivery): Promise<void> {
    await (await this.chat).send(delivery).catch((error: unknown) => {
      if (this.phase === 'starting') this.endTurn('api-error', errorMessage(error));
      throw error;
    });
  }

  private async perform(action: ChatAction): Promise<void> {
    if (action.type === 'answer') return this.log.answer(action.answer);
    if (action.type === 'shell') return this.runShell(action.command, action.isShared);
    if (action.type === 'aside') return this.askAside(action.question);
    if (action.type === 'control' && this.shells.has(action.item)) return this.shells.stop(action.item);
    const chat = await this.chat;
    if (action.type === 'control') return chat.control?.(action.item, action.control);
    if (action.type === 'interrupt') return chat.interrupt();
    if (this.log.state[action.picker].options.some(({ id }) => id === action.option))
      await chat.choose(action.picker, action.option);
  }

  private async runShell(command: string, isShared: boolean): Promise<void> {
    const account = await this.shells.run(command, isShared);
    if (isShared && !this.ending) this.courier.say(account);
  }

  private async askAside(question: string): Promise<void> {
    const item = { id: this.log.newId(), kind: 'aside', question } as const;
    this.log.put({ ...item, text: '', status: 'running' });
    const chat = await this.chat;
    await (chat.aside?.(question) ?? askAboutOwn(this.launch, question)).then(
      (text) => this.log.put({ ...item, text, status: 'done' }),
      (error: unknown) => this.log.put({ ...item, text: errorMessage(error), status: 'failed' }),
    );
  }

  private hostFor(write: ChatHost['write']): ChatHost {
    const { log, courier, reporter } = this;
    return {
      screen: log,
      write,
      bind: (conversation) => this.bind(conversation),
      remember: (choices) => reporter.update(choices),
      say: (text) => courier.say(text),
      turnEnded: (ending, detail) => this.endTurn(ending, detail),
      turnBegan: () => {
        this.phase = 'in-turn';
        this.report();
      },
      took(deliveryId, joined) {
        const taken = courier.took(({ id }) => id === deliveryId, joined);
        if (taken)
          log.put({ id: taken.id, kind: 'user', text: taken.text, from: taken.from, images: taken.images.length });
      },
      setBackground: (work) => {
        this.hasSubagents = work === 'subagents';
        this.setUse('background', work !== 'none');
        this.report();
      },
    };
  }

  private bind(conversation: Binding): void {
    const before = this.reporter.conversation;
    this.reporter.bind(conversation);
    if (before && before.id !== conversation.id) this.log.restart(0);
  }

  private endTurn(ending: Ending, detail?: string): void {
    const { log } = this;
    this.phase = 'idle';
    this.outcome =
      ending === 'finished' || ending === 'ended' || ending === 'unseen'
        ? NO_REASON
        : { reason: ending, detail: detail ?? null };
    this.report();
    log.closeTurn();
    this.courier.turnEnded(ending, log.reply);
    if (ending !== 'finished')
      log.notice(ending === 'interrupted' ? 'Stopped.' : (detail ?? ending), ending !== 'interrupted');
  }

  private report(): void {
    const [card] = this.log.state.cards;
    if (this.ending) return;
    if (card)
      this.reporter.update({
        turn: 'asking',
        reason: card.kind === 'permission' ? 'permission' : 'question',
        detail: card.questions[0]?.text || `${card.title} ${card.kind === 'permission' ? card.body.slice(0, 200) : ''}`,
      });
    else if (this.phase === 'starting') this.reporter.update({ turn: 'unknown', reason: 'starting', detail: null });
    else if (this.phase === 'in-turn' || this.hasSubagents) this.reporter.update({ turn: 'working', ...NO_REASON });
    else this.reporter.update({ turn: 'waiting', ...this.outcome });
  }
}
