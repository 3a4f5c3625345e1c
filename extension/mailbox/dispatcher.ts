import type { Conversations } from '../conversations/conversations';
import type { Indexer } from '../conversations/indexer';
import type { Messages } from '../conversations/messages';
import { logFailure } from '../platform/log';
import { squeezed } from '../platform/plainText';
import { Signal } from '../platform/signal';
import { TASK_ID, type Outcome } from '../protocol/mail';
import { takes, type Snapshot } from '../protocol/runner';
import type { Report, Runners } from '../sessions/runners';
import type { Sessions } from '../sessions/sessions';
import type { Store } from '../store/store';
import { digestOf, type Mail, type MailStore } from './mail';

/** How far back a transcript is searched for a message whose receipt was lost. */
const EVIDENCE_MESSAGES = 1000;
const UNCONFIRMED = 'the agent ended as it was handed over, and its transcript does not have it';

export const taskMailId = (sessionId: string): string => `${TASK_ID} ${sessionId}`;

interface Parts {
  store: Store;
  mail: MailStore;
  sessions: Sessions;
  runners: Runners;
  conversations: Conversations;
  messages: Messages;
  indexer: Indexer;
}

/**
 * Moves messages from the store to runners: stored, handing, taken. A runner knows an id that it has seen, so a
 * hand-over is repeated to the same runner and never to another.
 */
export class Dispatcher {
  /** A message or a session has changed. */
  readonly progressed = new Signal<void>();
  /** Sent over a connection that is still open, so that an answer is sure to come. */
  private readonly inFlight = new Set<string>();
  private readonly due = new Set<string>();

  constructor(private readonly parts: Parts) {
    const { mail, runners, sessions } = parts;
    runners.reported.subscribe((report) => this.reconcile(report));
    runners.returned.subscribe((id) => this.takeBack(mail.get(id)));
    mail.changed.subscribe(({ before, after }) => this.schedule((after ?? before)?.to ?? ''));
    sessions.changed.subscribe(
      ({ before, after }) => before && before.host !== after?.host && this.schedule(before.id),
    );
  }

  recover(): void {
    for (const { to } of this.parts.mail.all()) this.schedule(to);
  }

  /** After the transaction that may be open around this call. */
  private schedule(sessionId: string): void {
    if (this.due.has(sessionId)) return;
    this.due.add(sessionId);
    queueMicrotask(() => {
      this.due.delete(sessionId);
      this.advance(sessionId).catch(logFailure);
      this.progressed.emit();
    });
  }

  /** Inside the transaction that stores the runner's snapshot. */
  private reconcile({ session, snapshot, isFirst }: Report): void {
    const { store, mail, runners } = this.parts;
    const { launchId } = session.host;
    const forget = (id: string): void =>
      store.follow({ announce: () => runners.send(session.host, { type: 'forget', id }) });
    for (const [id, outcome] of Object.entries(snapshot.deliveries)) {
      this.takeOutcome(id === TASK_ID ? taskMailId(session.id) : id, session.id, launchId, outcome);
      if (outcome.state === 'answered' || outcome.state === 'failed') forget(id);
    }
    for (const [key, text] of Object.entries(snapshot.outbox)) {
      const id = `${key}-${launchId}`;
      const envelope = { id, to: session.id, author: null, mark: null, digest: digestOf(text), at: Date.now() };
      if (!mail.find(id)) mail.add({ ...envelope, text, images: [], steer: false, standing: { state: 'stored' } });
      forget(key);
    }
    for (const each of mail.to(session.id)) {
      if (isFirst) this.inFlight.delete(each.id);
      const isOurs = each.standing.state === 'handing' && each.standing.launchId === launchId;
      if (snapshot.ended && isOurs && !snapshot.deliveries[each.id]) this.takeBack(each);
    }
    this.schedule(session.id);
  }

  private takeOutcome(id: string, to: string, launchId: string, outcome: Outcome): void {
    const { mail } = this.parts;
    const open = mail.get(id);
    if (outcome.state === 'handed' || outcome.state === open?.standing.state) return;
    this.inFlight.delete(id);
    if (outcome.state === 'taken') return mail.update(id, { standing: { ...outcome, launchId } });
    if (open && outcome.state === 'failed') return mail.update(id, { standing: outcome });
    if (open) return mail.close(open, outcome);
    if (id === taskMailId(to)) mail.close({ id, to, author: null, mark: null, digest: '', at: Date.now() }, outcome);
  }

  /** The runner has surely not given it to the agent. */
  private takeBack(returned: Mail | undefined): void {
    if (returned?.standing.state !== 'handing') return;
    this.inFlight.delete(returned.id);
    this.parts.mail.update(returned.id, { standing: { state: 'stored' } });
  }

  private async advance(sessionId: string): Promise<void> {
    const { mail, sessions, runners, store } = this.parts;
    const open = store.isOpen ? mail.to(sessionId) : [];
    const session = sessions.get(sessionId);
    if (!session) return open.forEach(({ id }) => mail.remove(id));
    const host = session.host?.kind === 'runner' ? session.host : undefined;
    const orphans = open.filter(({ standing }) => 'launchId' in standing && standing.launchId !== host?.launchId);
    if (orphans.length > 0) return this.settle(orphans, session.conversation);
    const snapshot = host && runners.snapshotOf(host);
    const next = snapshot && !session.stopping ? this.next(open, snapshot) : undefined;
    if (!host || !next) return;
    const { id, heading, text, from, images, steer, standing } = next;
    if (standing.state !== 'handing')
      mail.update(id, { standing: { state: 'handing', launchId: host.launchId, since: Date.now() } });
    this.inFlight.add(id);
    runners.send(host, { type: 'deliver', delivery: { id, heading, text, from, images, steer } });
  }

  private next(open: Mail[], snapshot: Snapshot): Mail | undefined {
    const handing = open.find(({ standing }) => standing.state === 'handing');
    if (handing) return this.inFlight.has(handing.id) || snapshot.deliveries[handing.id] ? undefined : handing;
    const taken = takes(snapshot);
    return open.find(
      ({ standing, steer }) => standing.state === 'stored' && (taken === 'any' || (taken === 'steering' && steer)),
    );
  }

  /** Their runner has gone. Without evidence that one arrived it is reported, since sending it again might double it. */
  private async settle(orphans: Mail[], conversation: number | null): Promise<void> {
    const { mail, indexer, conversations, messages } = this.parts;
    if (conversation !== null) await indexer.sync(conversation);
    const count = conversations.get(conversation)?.count ?? 0;
    const said = messages
      .slice(conversation ?? 0, count - EVIDENCE_MESSAGES, count)
      .filter(({ role }) => role === 'user');
    for (const orphan of orphans.filter((each) => mail.get(each.id) === each)) {
      const { id, standing, text } = orphan;
      const hasArrived =
        standing.state !== 'handing' ||
        said.some(
          (message) => (message.time ?? 0) >= standing.since && squeezed(message.text).endsWith(squeezed(text)),
        );
      const joined = standing.state === 'taken' && standing.joined;
      this.inFlight.delete(id);
      if (hasArrived) mail.close(orphan, { state: 'answered', joined, reply: '', ending: 'ended' });
      else mail.update(id, { standing: { state: 'failed', problem: UNCONFIRMED } });
    }
  }
}
