import { spawn, type IPty } from 'node-pty';
import { setTimeout as sleep } from 'node:timers/promises';
import { fitsArgument, type Driver, type Grants, type HookReport, type TerminalLaunch } from '../agents/agent';
import { Turns } from '../agents/turns';
import type { JsonObject } from '../platform/json';
import { Signal } from '../platform/signal';
import { TASK_ID, type Delivery } from '../protocol/mail';
import type { Launch, Size } from '../protocol/runner';
import { HookReceipts } from './hookReceipts';
import { LiveAgent } from './liveAgent';
import { Observer } from './observer';
import { Screen } from './screen';

const DEFAULT_SIZE = { cols: 120, rows: 36 };
const MAX_UNDRAWN_LENGTH = 512 * 1024;
const PID_POLL_MS = 10;
const LAST_WORDS_LINES = 6;
/** As a byte, and as the kitty keyboard protocol spells it. */
// eslint-disable-next-line no-control-regex
const ENTER = /\r|\x1b\[13(;1)?u/;

/** On Windows the program starts only once its console is connected. The pid is 0 until then, and no event tells. */
async function pidOf(pty: IPty): Promise<number> {
  let hasFailed = false;
  pty.onExit(() => (hasFailed = true));
  while (!pty.pid && !hasFailed) await sleep(PID_POLL_MS);
  return pty.pid;
}

/** An agent under a pty. */
export class TerminalAgent extends LiveAgent {
  readonly screen: Screen;
  private readonly observer: Observer;
  private readonly receipts = new HookReceipts(this.courier);
  private size: Size;
  private pty: IPty | undefined;
  private prepared: TerminalLaunch | undefined;
  private readonly turns = new Turns(
    (report) => this.takeReport(report),
    (status) => this.ending || this.observer.take({ event: 'status', status }),
  );
  /** A task that is not among the arguments, until the agent is ready to be sent it. */
  private unsentTask: Delivery | undefined;
  private isTaskArgument = false;

  constructor(launch: Launch, driver: Driver) {
    super(launch, driver);
    this.size = launch.appearance.size ?? DEFAULT_SIZE;
    this.screen = new Screen(this.size, launch.appearance.light ?? false);
    this.observer = new Observer(driver, this.reporter, this.task !== undefined, () => this.afterSignal());
    this.screen.replies.subscribe((reply) => this.write(reply));
    this.screen.status.subscribe((status) => {
      // Where the driver speaks for the agent, the agent's own word counts only for a dialog before that.
      const isHeard = this.prepared?.sendsTask
        ? !this.turns.hasSpoken && status.state === 'blocked'
        : this.prepared?.route;
      if (isHeard && !this.ending) this.observer.take({ event: 'status', status });
    });
  }

  override takeHook(payload: JsonObject): Promise<JsonObject | undefined> {
    if (!this.prepared?.onHook) return super.takeHook(payload);
    return Promise.resolve(this.prepared.onHook(payload, () => this.takeNotes()));
  }

  override setNote(id: string, text: string | null): void {
    super.setNote(id, this.prepared?.route?.takeNote?.(id, text) ? null : text);
  }

  protected takeReport(report: HookReport): void {
    if (report.event === 'tool-done') return;
    if (report.conversation) this.reporter.bind(report.conversation);
    if (report.permissionMode) this.reporter.update({ permissionMode: report.permissionMode });
    if (report.leavesWork !== undefined) this.setUse('background', report.leavesWork);
    this.receipts.takeHook(report);
    this.observer.take(report.event === 'failed' ? report : { event: report.event });
  }

  /** A person's keys. */
  type(data: string): void {
    this.write(data);
    if (ENTER.test(data)) this.reporter.update({ personAt: Date.now() });
  }

  resize(size: Size): void {
    if (this.ending || (size.cols === this.size.cols && size.rows === this.size.rows)) return;
    this.size = size;
    this.screen.resize(size);
    try {
      this.pty?.resize(size.cols, size.rows);
    } catch {
      // The pty closes a moment before its exit is reported.
    }
  }

  protected async spawn(grants: Grants): Promise<void> {
    const { task, driver, turns } = this;
    const fits = task !== undefined && fitsArgument(task.text);
    const launch = fits ? this.launch : { ...this.launch, task: null };
    const spawned = new Signal<IPty>();
    const started = new Promise<IPty>((resolve) => spawned.subscribe(resolve)).then(pidOf);
    const prepared = await driver.prepare(launch, grants, {
      turns,
      pid: started,
      bind: (conversation) => this.reporter.bind(conversation),
      setBackground: (hasWork) => this.setUse('background', hasWork),
    });
    const { args, conversationId, route, sendsTask } = prepared;
    if (this.ending) return;
    if (task && !fits && !route) throw new Error('its terminal cannot be given a task this long. Use the chat view');
    this.isTaskArgument = fits && !sendsTask;
    this.unsentTask = this.isTaskArgument ? undefined : task;
    const { command, cwd } = launch;
    const env = { ...launch.env, ...prepared.env };
    const pty = spawn(command[0], [...command.slice(1), ...args], { ...this.size, cwd, env, name: 'xterm-256color' });
    Object.assign(this, { pty, prepared });
    spawned.emit(pty);
    this.own(started);
    this.drawFrom(pty);
    pty.onExit(({ exitCode, signal }) => this.screen.write('', () => this.exited(signal ? 128 + signal : exitCode)));
    const pid = await started;
    if (this.ending) return;
    const conversations = conversationId ? [{ id: conversationId, path: null }] : [];
    this.reporter.update({ pid, canSteer: route?.canSteer ?? false, isUnreachable: !route, conversations });
    if (route) return this.observer.take({ event: 'started' });
    this.reporter.update({ reason: 'no-signal', detail: `${driver.title} tells us nothing in its terminal` });
    // It has its task, and nobody will ever say what became of it.
    if (this.courier.took(({ id }) => id === TASK_ID, false)) this.courier.turnEnded('unseen', '');
  }

  /** Esc is the one key that we ever press: it ends a turn, refuses a dialog, and can approve nothing. */
  protected interruptTurn(): void {
    const route = this.prepared?.route;
    if (route?.interrupt) route.interrupt();
    else this.write('\x1b');
  }

  protected async hand(delivery: Delivery): Promise<void> {
    await this.prepared?.route?.hand(delivery, this.reporter.conversation?.id);
  }

  private afterSignal(): void {
    const { snapshot } = this.reporter;
    const task = this.unsentTask;
    this.receipts.takeActivity(snapshot);
    if (task && this.observer.expecting === 'task') {
      this.unsentTask = undefined;
      this.courier.hand(task);
    }
    // A task that is a slash command makes no prompt.
    if (this.isTaskArgument && snapshot.turn === 'waiting' && this.courier.took(({ id }) => id === TASK_ID, false))
      this.courier.turnEnded('finished', '');
  }

  private write(data: string): void {
    if (!this.ending) this.pty?.write(data);
  }

  private exited(code: number): void {
    void this.end(code, code ? `exit code ${code}: ${this.screen.lastWords(LAST_WORDS_LINES)}` : null);
  }

  /** Holds the agent back when it writes faster than the screen can take. */
  private drawFrom(pty: IPty): void {
    let undrawn = 0;
    pty.onData((data) => {
      undrawn += data.length;
      if (undrawn > MAX_UNDRAWN_LENGTH) pty.pause();
      this.screen.write(data, () => {
        undrawn -= data.length;
        if (undrawn === 0) pty.resume();
      });
    });
  }
}
