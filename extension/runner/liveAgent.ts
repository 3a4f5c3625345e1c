import type { Driver, Grants, HookReport } from '../agents/agent';
import { noteAnswer } from '../agents/hooks';
import { errorMessage } from '../platform/failures';
import type { JsonObject } from '../platform/json';
import { killTree } from '../platform/killTree';
import { findProcess, type ProcessId } from '../platform/processes';
import { reminderLine } from '../protocol/heading';
import { TASK_ID, wholeText, type Delivery } from '../protocol/mail';
import type { Launch } from '../protocol/runner';
import type { State } from '../protocol/session';
import { launchMark, survivorsText } from '../protocol/variables';
import { Courier } from './courier';
import { Reporter } from './reporter';

/** One agent in either view, from its start to the end of its last descendant. */
export abstract class LiveAgent {
  readonly reporter: Reporter;
  readonly courier: Courier;
  exit: { code: number; stopped: boolean } | undefined;
  protected readonly task: Delivery | undefined;
  protected ending = false;
  private root: Promise<ProcessId | undefined> | undefined;
  /** Agents withdraw their status as they leave. */
  private lastKnown: State = 'unknown';
  private readonly notes = new Map<string, string>();
  private readonly uses = new Set<string>();

  constructor(
    protected readonly launch: Launch,
    protected readonly driver: Driver,
  ) {
    this.reporter = new Reporter(launch);
    this.courier = new Courier(this.reporter, (delivery) => this.hand(delivery));
    this.reporter.changed.subscribe(({ after }) => after.turn !== 'unknown' && (this.lastKnown = after.turn));
    this.task = launch.task === null ? undefined : { id: TASK_ID, text: launch.task, images: [], steer: false };
    if (this.task) this.courier.expect(this.task);
  }

  async start(grants: Grants): Promise<void> {
    // If its settings cannot be read, it counts as sandboxed.
    this.driver.isSandboxed(this.launch).then(
      (isSandboxed) => this.reporter.update({ isSandboxed }),
      () => undefined,
    );
    await this.spawn(grants).catch((error: unknown) => this.end(1, errorMessage(error)));
  }

  stop(): Promise<void> {
    return this.end(undefined, null);
  }

  interrupt(): void {
    const { turn, reason } = this.reporter.snapshot;
    if (turn === 'working' || reason === 'permission' || reason === 'question') this.interruptTurn();
  }

  /** False if it cannot take the message now. */
  offer(delivery: Delivery): boolean {
    if (this.courier.has(delivery.id)) return true;
    // Hooks carry the notes where there are any. An agent's own command must stay at the start of its message.
    const carriesNotes = this.notes.size > 0 && !this.driver.readHook && !/^\s*[/!]/.test(wholeText(delivery));
    const reminder = carriesNotes ? reminderLine([...this.notes.values()]) : undefined;
    if (this.ending || !this.courier.offer({ ...delivery, reminder })) return false;
    if (carriesNotes) this.notes.clear();
    return true;
  }

  /** Words for the current or next turn. Null withdraws them. */
  setNote(id: string, text: string | null): void {
    if (text === null) this.notes.delete(id);
    else this.notes.set(id, text);
  }

  /** An agent that is put to any of these uses is not idle. */
  setUse(use: 'view' | 'background', isInUse: boolean): void {
    if (isInUse) this.uses.add(use);
    else this.uses.delete(use);
    this.reporter.update({
      unusedSince: this.uses.size > 0 ? null : (this.reporter.snapshot.unusedSince ?? Date.now()),
    });
  }

  /** Returns the hook's answer, if there is something to add to the turn. */
  async takeHook(payload: JsonObject): Promise<JsonObject | undefined> {
    const report = await this.driver.readHook?.(payload);
    if (report) this.takeReport(report);
    const text = report?.event === 'prompt' || report?.event === 'tool-done' ? this.takeNotes() : undefined;
    return text ? noteAnswer(payload, text) : undefined;
  }

  protected takeNotes(): string | undefined {
    const text = [...this.notes.values()].join('\n');
    this.notes.clear();
    return text || undefined;
  }

  protected abstract takeReport(report: HookReport): void;
  protected abstract interruptTurn(): void;
  protected abstract spawn(grants: Grants): Promise<void>;
  protected abstract hand(delivery: Delivery): Promise<void>;

  protected own(pid: number | Promise<number>): void {
    this.root = Promise.resolve(pid).then(findProcess);
  }

  /** With no exit code, the agent is being stopped. */
  protected async end(code: number | undefined, failure: string | null): Promise<void> {
    if (this.ending) return;
    this.ending = true;
    const turn = this.lastKnown === 'waiting' ? 'waiting' : 'unknown';
    const survivors = await killTree({ root: await this.root, mark: launchMark(this.launch.launchId) });
    this.exit = { code: code ?? 0, stopped: code === undefined };
    this.reporter.update({
      turn,
      ended: true,
      ...(survivors.length > 0
        ? { reason: 'stop-failed', detail: survivorsText(survivors) }
        : { reason: code === undefined ? 'stopped' : 'exited', detail: failure }),
    });
  }
}
