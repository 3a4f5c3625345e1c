import * as errors from '../protocol/errors';
import type { Ending } from '../protocol/mail';
import { reasonText } from '../protocol/wording';
import type { Catalogue } from '../sessions/catalogue';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { Dispatcher } from './dispatcher';
import type { MailStore } from './mail';
import { MAX_EXCHANGES } from './mailbox';

/** How long a receipt waits for a delivery that is imminent. */
const CONFIRMATION_MS = 15_000;

export interface Receipt {
  receipt: 'sent' | 'steered' | 'queued' | 'blocked';
  reason?: string;
}

export interface Reply {
  reply: string;
  ending: Ending;
}

interface Parts {
  mail: MailStore;
  dispatcher: Dispatcher;
  sessions: Sessions;
  catalogue: Catalogue;
}

/** Tells a sender what has become of a message. */
export class Receipts {
  /** Who waits for whom. A command that a new server takes over registers again. */
  private readonly waits = new Set<{ waiter: string; target: string }>();

  constructor(private readonly parts: Parts) {}

  /** Waits for the agent's own word when that is about to come. It throws if the message will never arrive. */
  async receipt(id: string, to: SessionRecord, abort: AbortSignal): Promise<Receipt> {
    await this.parts.dispatcher.progressed.until(() => !this.standing(id, to).isImminent, CONFIRMATION_MS, abort);
    const { receipt, reason, problem } = this.standing(id, to);
    if (problem) throw errors.notDelivered(this.parts.catalogue.nameOf(to), problem);
    return { receipt, reason };
  }

  /** Registers a wait until `work` is over. It throws if the target already waits for the waiter. */
  async asWaiter<T>(waiter: SessionRecord, target: SessionRecord, work: () => Promise<T>): Promise<T> {
    const { sessions, catalogue } = this.parts;
    // A shell that an agent has started holds up that agent.
    const wait = { waiter: (sessions.agentOver(waiter) ?? waiter).id, target: target.id };
    const awaited = new Set([target.id]);
    for (const id of awaited) for (const other of this.waits) if (other.waiter === id) awaited.add(other.target);
    if (awaited.has(wait.waiter)) throw errors.waitCycle(catalogue.nameOf(target));
    this.waits.add(wait);
    return work().finally(() => this.waits.delete(wait));
  }

  /** The last words of the turn that took the message, or `undefined` at the deadline. */
  async reply(id: string, to: SessionRecord, deadline: number, abort: AbortSignal): Promise<Reply | undefined> {
    const { mail, dispatcher, sessions, catalogue } = this.parts;
    const isSettled = (): boolean => {
      const standing = mail.find(id)?.standing ?? { state: 'stored' };
      const session = sessions.get(to.id);
      const isGone = !session?.host && session?.reason !== 'preparing';
      return 'reply' in standing || 'problem' in standing || (isGone && !('launchId' in standing));
    };
    if (!(await dispatcher.progressed.until(isSettled, deadline - Date.now(), abort))) return undefined;
    const standing = mail.find(id)?.standing;
    if (standing?.state === 'failed') throw errors.notDelivered(catalogue.nameOf(to), standing.problem);
    return standing?.state === 'answered'
      ? { reply: standing.reply, ending: standing.ending }
      : { reply: '', ending: 'ended' };
  }

  private standing(id: string, to: SessionRecord): Receipt & { isImminent?: boolean; problem?: string } {
    const { mail, sessions, catalogue } = this.parts;
    const found = mail.find(id);
    const session = sessions.get(to.id);
    const queued = (reason: string, isImminent = false): ReturnType<Receipts['standing']> => ({
      receipt: 'queued',
      reason,
      isImminent,
    });
    if (!found || !session) return { receipt: 'queued', problem: 'the session has been erased' };
    const { standing } = found;
    if (standing.state === 'failed') return { receipt: 'queued', problem: standing.problem };
    if ('joined' in standing) return { receipt: standing.joined ? 'steered' : 'sent' };
    if (standing.state === 'paused')
      return queued(
        `delivery is paused after ${MAX_EXCHANGES} messages with no person involved, until the user resumes it`,
      );
    if (session.reason === 'preparing') return queued('its worktree is still being set up');
    if (!session.host && standing.state === 'stored')
      return queued('it has stopped, and gets the message when it is next opened or messaged');
    if (session.turn === 'asking')
      return { receipt: 'blocked', reason: `it waits for a person (${reasonText(catalogue.status(session))})` };
    if (standing.state === 'handing')
      return queued('it has been handed over, and the agent has not taken it yet', true);
    if (session.reason === 'starting') return queued('it is still starting', true);
    if (session.turn === 'unknown') return queued('its state is unknown, so it is not disturbed');
    if (session.turn === 'working' && !mail.get(id)?.steer) return queued('it waits for the end of the turn');
    const ahead = mail.to(to.id).findIndex((each) => each.id === id);
    return queued('earlier messages come first', ahead === 0 || session.turn === 'working');
  }
}
