import type { Driver, Grants } from '../agents/agent';
import { errorMessage } from '../platform/failures';
import type { JsonObject } from '../platform/json';
import { killTree } from '../platform/killTree';
import { processLookup, type ProcessId } from '../platform/processes';
import { TASK_ID, type Delivery } from '../protocol/mail';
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
    await this.spawn(grants).catch((error: unknown) => this.end(1, errorMessage(error)));
  }

  stop(): Promise<void> {
    return this.end(undefined, null);
  }

  /** False if it cannot take the message now. */
  offer(delivery: Delivery): boolean {
    return this.courier.has(delivery.id) || (!this.ending && this.courier.offer(delivery));
  }

  /** An agent that is put to any of these uses is not idle. */
  setUse(use: 'view' | 'background' | 'shell', isInUse: boolean): void {
    if (isInUse) this.uses.add(use);
    else this.uses.delete(use);
    this.reporter.update({
      unusedSince: this.uses.size > 0 ? null : (this.reporter.snapshot.unusedSince ?? Date.now()),
    });
  }

  abstract takeHook(payload: JsonObject): Promise<void>;
  protected abstract spawn(grants: Grants): Promise<void>;
  protected abstract hand(delivery: Delivery): Promise<void>;

  protected own(pid: number): void {
    this.root = processLookup().then((lookUp) => lookUp(pid));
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
