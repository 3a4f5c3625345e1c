import { Signal } from '../platform/signal';
import { declined, timedOut } from '../protocol/errors';
import type { WindowRequest } from '../protocol/window';
import type { SessionRecord } from './sessions';
import type { Windows } from './windows';

export const CONFIRMATION_WAIT_MS = 60_000;
/** How long an outcome waits for the retry of a command that had given up. */
const KEEP_OUTCOME_MS = 10 * 60_000;

type Question = Extract<WindowRequest, { kind: 'confirm' }>;

interface Pending {
  /** Settles with the action's result, or with `undefined` if there was no window to ask. */
  outcome: Promise<unknown>;
  isSettled: boolean;
  isAwaited: boolean;
}

export interface Confirmation<T> {
  caller: SessionRecord;
  question: Question;
  /** What makes two requests the same one. */
  subject: unknown;
  deadline: number;
  abort: AbortSignal;
  action: () => Promise<T>;
}

/** Actions that wait for a person's yes. A question outlasts the command that raised it, and a retry rejoins it. */
export class Confirmations {
  private readonly pending = new Map<Pending, string>();
  private readonly settled = new Signal<void>();

  constructor(private readonly windows: Windows) {}

  /** `undefined` if there is no window to ask in. */
  async run<T>(confirmation: Confirmation<T>): Promise<T | undefined> {
    const key = JSON.stringify([confirmation.caller.id, confirmation.subject]);
    const [entry] = [...this.pending].find(([each, eachKey]) => eachKey === key && !each.isAwaited) ?? [
      this.ask(confirmation, key),
    ];
    entry.isAwaited = true;
    await this.settled.until(() => entry.isSettled, confirmation.deadline - Date.now(), confirmation.abort);
    entry.isAwaited = false;
    if (!entry.isSettled)
      throw timedOut(
        'Nobody has confirmed it yet. The question stays open in VS Code; run the same command to wait again.',
      );
    this.pending.delete(entry);
    return entry.outcome as Promise<T | undefined>;
  }

  private ask<T>({ caller, question, action }: Confirmation<T>, key: string): Pending {
    const outcome = this.windows.ask(caller, question).then((answer) => {
      if (answer && !answer.ok) throw declined();
      return answer && action();
    });
    const entry: Pending = { outcome, isSettled: false, isAwaited: false };
    const settle = (): void => {
      entry.isSettled = true;
      this.settled.emit();
      setTimeout(() => this.pending.delete(entry), KEEP_OUTCOME_MS).unref();
    };
    outcome.then(settle, settle);
    this.pending.set(entry, key);
    return entry;
  }
}
