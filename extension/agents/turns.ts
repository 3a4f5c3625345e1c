import type { Ending } from '../protocol/mail';
import type { Binding } from '../protocol/runner';
import type { Failure, HookReport } from './agent';

/** A record of the Program Status Protocol, from an agent or from a driver that speaks for it. */
export interface ProgramStatus {
  /** Empty for the program itself; a path such as `startup/trust` for a part of it. */
  id: string;
  state: 'idle' | 'working' | 'blocked' | 'done' | 'error' | 'clear';
  kind?: string;
  message?: string;
}

export const failureOf = (detail: string): Failure => ({
  reason: /\b429\b|rate.?limit|usage.?limit|quota/i.test(detail) ? 'usage-limit' : 'api-error',
  detail: detail || null,
});

/** Says for an agent what Claude Code and Codex say themselves, so that one tracker serves for all. */
export class Turns {
  /** Whether anything has been heard of the agent. */
  hasSpoken = false;
  private count = 0;
  private isInTurn = false;
  private readonly dialogs = new Set<string>();

  constructor(
    private readonly report: (report: HookReport) => void,
    private readonly status: (status: ProgramStatus) => void,
  ) {}

  /** It can be given a message. */
  ready(conversation?: Binding): void {
    // Any start-up dialog that it has reported itself is over.
    if (!this.hasSpoken) this.status({ id: '', state: 'clear' });
    this.hasSpoken = true;
    this.report({ event: 'started', conversation });
    if (!this.isInTurn) this.status({ id: '', state: 'idle' });
  }

  began(): void {
    this.isInTurn = true;
    this.status({ id: '', state: 'working' });
  }

  /** It has taken these words, at the start of a turn or during one. */
  prompted(text: string, conversation?: Binding): void {
    this.report({ event: 'prompt', text, conversation, turn: String(this.count) });
    this.began();
  }

  asks(id: string, kind: 'permission' | 'question', message?: string): void {
    this.dialogs.add(id);
    this.status({ id: `dialog-${id}`, state: 'blocked', kind, message });
  }

  /** With no id, every dialog. */
  answered(id?: string): void {
    for (const each of this.dialogs)
      if ((id ?? each) === each && this.dialogs.delete(each)) this.status({ id: `dialog-${each}`, state: 'clear' });
  }

  /** `text` is its last answer, or what went wrong. */
  ended(ending: Extract<Ending, 'finished' | 'interrupted'> | 'failed', text = ''): void {
    if (!this.isInTurn) return;
    this.isInTurn = false;
    this.count++;
    if (ending === 'finished') this.report({ event: 'finished', text });
    if (ending === 'failed') this.report({ event: 'failed', failure: failureOf(text) });
    this.status({ id: '', state: ({ finished: 'done', interrupted: 'idle', failed: 'error' } as const)[ending] });
    this.answered();
  }

  /** We no longer hear from it, so its state must not be trusted. */
  lost(): void {
    this.dialogs.clear();
    this.status({ id: '', state: 'clear' });
  }

  get isWorking(): boolean {
    return this.isInTurn;
  }
}
