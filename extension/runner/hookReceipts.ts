import type { HookReport } from '../agents/agent';
import { squeezed } from '../platform/plainText';
import { TASK_ID, type Delivery, type Ending } from '../protocol/mail';
import type { Activity } from '../protocol/session';
import type { Courier } from './courier';

const PROOF_LENGTH = 200;
/** A prompt that one of the user's own hooks has blocked starts no turn, and nothing says so. */
const NO_TURN_MS = 5000;

/** A heading is unique. The task is the first prompt, in whatever form the agent gives it back. */
const isPromptOf = (prompt: string, { id, heading, text }: Delivery): boolean =>
  id === TASK_ID || squeezed(prompt).includes(squeezed(heading ?? text.slice(0, PROOF_LENGTH)));

/** Reads from a terminal agent's hooks which message it took, and what it answered. */
export class HookReceipts {
  /** `reply` is there once the turn has reported its end, which a user's Stop hook may yet put off. */
  private turn: { id: string | undefined; reply?: string } | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly courier: Pick<Courier, 'took' | 'turnEnded'>) {}

  takeHook({ event, turn: id, text = '' }: HookReport): void {
    if (event === 'prompt') {
      const joined = this.turn !== undefined && this.turn.id === id;
      // A prompt that was waiting in the agent follows the last turn with no pause between.
      if (!joined) this.end(this.turn?.reply === undefined ? 'interrupted' : 'finished');
      this.turn = { id };
      this.courier.took((delivery) => isPromptOf(text, delivery), joined);
    } else if (this.turn && event !== 'started' && event !== 'failed') this.turn.reply = text;
  }

  /** The state travels apart from the hooks, so `waiting` alone may still be about the turn before. */
  takeActivity({ turn, reason }: Activity): void {
    clearTimeout(this.timer);
    if (!this.turn || turn !== 'waiting') return;
    if (reason === 'interrupted' || reason === 'api-error' || reason === 'usage-limit') this.end(reason);
    else if (this.turn.reply !== undefined) this.end('finished');
    else this.timer = setTimeout(() => this.end('interrupted'), NO_TURN_MS).unref();
  }

  private end(ending: Ending): void {
    if (this.turn) this.courier.turnEnded(ending, this.turn.reply ?? '');
    this.turn = undefined;
  }
}
