import type { Failure } from '../agents/agent';
import type { ProgramStatus } from '../agents/turns';
import type { Activity, Reason } from '../protocol/session';

const MAX_RECORDS = 256;

export type TurnEvent =
  | { event: 'status'; status: ProgramStatus }
  | { event: 'started' | 'prompt' | 'finished' | 'finished-leaving-commands' }
  | { event: 'failed'; failure: Failure }
  /** The wait that `expects` asked for is over. */
  | { event: 'gave-up' };

/** Turns an agent's own signals into its state. It has no clock and does no I/O. */
export class TurnTracker {
  private readonly records = new Map<string, ProgramStatus>();
  private phase: 'silent' | 'mute' | 'starting' | 'ready' = 'silent';
  /** A prompt has been submitted, and its turn has not ended by itself. */
  private turnOpen = false;
  private hasWorked = false;
  /** An agent withdraws its status just before it exits. Its last state stands for that moment. */
  private isWithdrawn = false;
  /** Claude Code says "working" for as long as a command that it left in the background runs, a dev server included. */
  private leftCommands: 'no' | 'announced' | 'reported' = 'no';
  private outcome: Pick<Activity, 'reason' | 'detail'> | undefined;

  constructor(private taskPending: boolean) {}

  /** A signal that should follow shortly. Until it has, the state would be a guess. */
  get expects(): 'first-status' | 'task' | 'failure' | 'exit' | undefined {
    if (this.isWithdrawn) return 'exit';
    if (this.phase === 'silent') return 'first-status';
    const state = this.records.get('')?.state;
    if (state === 'error' && !this.outcome) return 'failure';
    return this.taskPending && state === 'idle' && !this.blocked ? 'task' : undefined;
  }

  get activity(): Activity {
    const { blocked } = this;
    if (blocked) return { turn: 'asking', reason: this.askingReason(blocked), detail: blocked.message ?? null };
    const state = this.records.get('')?.state;
    if (this.leftCommands === 'reported')
      return { turn: 'waiting', reason: null, detail: this.records.get('')?.message ?? null };
    if (state === 'working' || this.expects === 'failure') return { turn: 'working', reason: null, detail: null };
    if (state && !this.taskPending) return { turn: 'waiting', reason: null, detail: null, ...this.outcome };
    const isStarting = this.phase !== 'mute' && (this.phase !== 'ready' || this.expects === 'task');
    return { turn: 'unknown', reason: isStarting ? 'starting' : 'no-signal', detail: null };
  }

  take(signal: TurnEvent): void {
    switch (signal.event) {
      case 'status':
        return this.takeStatus(signal.status);
      case 'prompt':
        this.taskPending &&= this.records.get('')?.state !== 'working';
        this.turnOpen = true;
        this.leftCommands = 'no';
        this.outcome = undefined;
        return;
      case 'finished':
      case 'finished-leaving-commands':
        this.turnOpen = false;
        this.leftCommands = signal.event === 'finished' ? 'no' : 'announced';
        return;
      case 'failed':
        this.turnOpen = false;
        this.outcome = signal.failure;
        return;
      case 'gave-up':
        return this.giveUp();
      case 'started':
    }
  }

  private get blocked(): ProgramStatus | undefined {
    return [...this.records.values()].find(({ state }) => state === 'blocked');
  }

  private askingReason({ id, kind }: ProgramStatus): Reason {
    if (kind === 'auth') return 'sign-in';
    if (!this.hasWorked || id.startsWith('startup')) return 'startup-dialog';
    return kind === 'question' ? 'question' : 'permission';
  }

  private takeStatus(status: ProgramStatus): void {
    const { id, state } = status;
    const before = this.records.get(id)?.state;
    if (this.phase !== 'ready')
      this.phase = id === '' && state !== 'blocked' && state !== 'clear' ? 'ready' : 'starting';
    if (id === '' && state === 'working') this.hasWorked = true;
    if (id === '' && this.leftCommands !== 'no')
      this.leftCommands = state === 'working' && status.message ? 'reported' : 'no';
    const root = this.records.get('');
    if (id === '') this.isWithdrawn = state === 'clear' && root !== undefined && root.state !== 'blocked';
    if (state === 'clear') {
      for (const known of this.records.keys()) if (`${known}/`.startsWith(id && `${id}/`)) this.records.delete(known);
      if (root && this.isWithdrawn) this.records.set('', root);
      return;
    }
    if (before || id === '' || this.records.size < MAX_RECORDS) this.records.set(id, status);
    if (id !== '' || state === before || state === 'blocked') return;
    if (state === 'working' || state === 'done') this.outcome = undefined;
    // The prompt's hook and the first "working" come in either order, and the task is under way only after both.
    if (state === 'done' || state === 'error' || this.turnOpen) this.taskPending = false;
    // Neither agent says "interrupted": it falls idle in a turn that never reported its end.
    if (state === 'idle' && this.turnOpen) this.outcome = { reason: 'interrupted', detail: null };
    if (state !== 'working') this.turnOpen = false;
  }

  private giveUp(): void {
    const { expects } = this;
    if (expects === 'exit') this.records.delete('');
    this.isWithdrawn = false;
    if (expects === 'first-status') this.phase = 'mute';
    // A task that is a slash command starts no turn.
    if (expects === 'task') this.taskPending = false;
    if (expects === 'failure') this.outcome = { reason: 'api-error', detail: this.records.get('')?.message ?? null };
  }
}
