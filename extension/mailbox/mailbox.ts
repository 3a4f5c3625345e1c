import { randomBytes, randomUUID } from 'node:crypto';
import { plural } from '../platform/plainText';
import * as errors from '../protocol/errors';
import { heading, headingFor, JOB_PREFACE } from '../protocol/heading';
import { MAX_IMAGES_LENGTH, MAX_PROMPT_BYTES, type Image, type QueuedMessage } from '../protocol/mail';
import type { Catalogue } from '../sessions/catalogue';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { Windows } from '../sessions/windows';
import type { Store } from '../store/store';
import { digestOf, type Mail, type MailStore } from './mail';

/** Between two agents, with no person involved. */
export const MAX_EXCHANGES = 20;
const MAX_QUEUED = 1000;

export interface Letter {
  id: string;
  to: SessionRecord;
  /** Absent for the user's own. */
  from?: SessionRecord;
  text: string;
  images: Image[];
  steer: boolean;
  /** The sender waits for the answer. */
  isAwaited?: boolean;
}

interface Parts {
  store: Store;
  mail: MailStore;
  sessions: Sessions;
  catalogue: Catalogue;
  windows: Windows;
}

const newMark = (): string => randomBytes(6).toString('hex');
const isQueued = ({ standing }: Mail): boolean => standing.state !== 'taken' && standing.state !== 'failed';

export function checkSize(text: string, images: Image[], maxBytes = MAX_PROMPT_BYTES): void {
  if (!text.trim() && images.length === 0) throw errors.usage('the message is empty.');
  if (Buffer.byteLength(text) > maxBytes) throw errors.messageTooLong(maxBytes);
  if (text.includes('\0')) throw errors.notText('The message');
  if (images.reduce((total, { data }) => total + data.length, 0) > MAX_IMAGES_LENGTH) throw errors.imagesTooLarge();
}

/** The rules for what may be queued, and what a person may do to a queue. */
export class Mailbox {
  /** By recipient, since every status asks. */
  private counts: Map<string, { queued: number; paused: boolean }> | undefined;

  constructor(private readonly parts: Parts) {
    const { mail, sessions, catalogue } = parts;
    catalogue.amend((status) => {
      const { queued = 0, paused = false } = (this.counts ??= this.count()).get(status.id) ?? {};
      Object.assign(status, { queued: status.queued + queued, paused });
    });
    mail.changed.subscribe(({ before, after }) => {
      this.counts = undefined;
      catalogue.changed.emit((after ?? before)?.to ?? '');
      if (after && after.standing.state !== before?.standing.state) this.tellUser(after);
    });
    sessions.changed.subscribe(
      ({ before, after }) => after && after.personAt !== before?.personAt && this.unpause(after.id),
    );
  }

  /** True if it is here already. It throws if its id is some other message's. */
  has({ id, to, from, text }: Letter): boolean {
    const earlier = this.parts.mail.find(id);
    if (earlier && (earlier.digest !== digestOf(text) || earlier.to !== to.id || earlier.from?.id !== from?.id))
      throw errors.messageIdTaken(id);
    return earlier !== undefined;
  }

  /** Safe to repeat. */
  post(letter: Letter): void {
    const { store, mail, sessions, catalogue } = this.parts;
    const { id, to, text, images, steer, isAwaited = false } = letter;
    if (this.has(letter)) return;
    if (to.kind === 'dreaming') throw errors.isAReview(catalogue.nameOf(to));
    if (mail.to(to.id).length >= MAX_QUEUED) throw errors.queueFull(catalogue.nameOf(to), MAX_QUEUED);
    const from = letter.from && { id: letter.from.id, name: catalogue.nameOf(letter.from), agent: letter.from.agent };
    const author = sessions.agentOver(letter.from);
    const mark = from ? newMark() : null;
    store.transaction(() => {
      if (!author) sessions.update(to.id, { personAt: Date.now() });
      mail.add({
        ...{ id, to: to.id, from, author: author?.id ?? null, mark, digest: digestOf(text), at: Date.now() },
        ...{ text, images, steer, heading: from && mark ? headingFor(mark, from, isAwaited) : undefined },
        standing: { state: author && this.isLooping(author, to) ? 'paused' : 'stored' },
      });
    });
  }

  /** Our own word to an agent, which should not have to wait for the end of a turn. Safe to repeat. */
  postNotice(id: string, to: SessionRecord, subject: string, text: string): void {
    this.postOwn({ id, to: to.id, from: { id: to.id, name: subject, agent: null }, text, steer: true }, JOB_PREFACE);
  }

  /** A message that we vouch for, and that counts towards no loop. Safe to repeat. */
  postOwn(letter: Pick<Mail, 'id' | 'to' | 'from' | 'text' | 'steer'>, preface: string): void {
    const { mail } = this.parts;
    const mark = newMark();
    const envelope = {
      author: null,
      mark,
      digest: digestOf(letter.text),
      at: Date.now(),
      heading: heading(mark, preface),
    };
    if (!mail.find(letter.id)) mail.add({ ...letter, ...envelope, images: [], standing: { state: 'stored' } });
  }

  /** Takes back a message that has not left the store. */
  withdraw(id: string): void {
    if (this.parts.mail.get(id)?.standing.state === 'stored') this.parts.mail.remove(id);
  }

  list(sessionId: string): QueuedMessage[] {
    return this.parts.mail.to(sessionId).flatMap(({ id, text, from, images, steer, standing }) => {
      const problem = standing.state === 'failed' ? standing.problem : undefined;
      return standing.state === 'taken'
        ? []
        : { id, text, from, images: images.length, steer, state: standing.state, problem };
    });
  }

  edit(id: string, changes: { text?: string; steer?: boolean }): void {
    const { store, mail } = this.parts;
    const earlier = this.changeable(id);
    const { text = earlier.text, steer = earlier.steer } = changes;
    if (earlier.from && text !== earlier.text) throw errors.notYourMessage();
    checkSize(text, earlier.images);
    if (earlier.standing.state !== 'failed') return mail.update(id, { text, steer });
    // Under a new id, since a runner hands each over only once.
    const again = { ...earlier, id: `msg-${randomUUID()}`, text, steer };
    store.transaction(() => {
      mail.close({ ...earlier, mark: null }, { state: 'failed', problem: `the user sent it again as ${again.id}` });
      mail.add({ ...again, standing: { state: 'stored' } });
    });
  }

  remove(id: string): void {
    const { mail } = this.parts;
    if (mail.find(id)?.standing.state === 'failed' && !mail.get(id)) return;
    mail.close(this.changeable(id), { state: 'failed', problem: 'the user removed it from the queue' });
  }

  private changeable(id: string): Mail {
    const found = this.parts.mail.get(id);
    if (!found || 'launchId' in found.standing) throw errors.alreadyDelivered();
    return found;
  }

  private isLooping(author: SessionRecord, to: SessionRecord): boolean {
    const { mail, sessions } = this.parts;
    const since = Math.max(author.personAt, sessions.get(to.id)?.personAt ?? 0);
    return mail.countSince(author.id, to.id, since) + mail.countSince(to.id, author.id, since) >= MAX_EXCHANGES;
  }

  private unpause(sessionId: string): void {
    const { store, mail } = this.parts;
    const held = mail
      .all()
      .filter(({ standing, to, author }) => standing.state === 'paused' && [to, author].includes(sessionId));
    if (held.length > 0)
      store.transaction(() => held.forEach(({ id }) => mail.update(id, { standing: { state: 'stored' } })));
  }

  private count(): NonNullable<Mailbox['counts']> {
    const counts: NonNullable<Mailbox['counts']> = new Map();
    for (const { to, standing } of this.parts.mail.all().filter(isQueued)) {
      const { queued = 0, paused = false } = counts.get(to) ?? {};
      counts.set(to, { queued: queued + 1, paused: paused || standing.state === 'paused' });
    }
    return counts;
  }

  private tellUser({ id, to, from, standing }: Mail): void {
    const { mail, sessions, catalogue, windows } = this.parts;
    const recipient = sessions.get(to);
    if (!recipient || (standing.state !== 'failed' && standing.state !== 'paused')) return;
    const session = catalogue.status(recipient);
    const sender = from ? `“${from.name}”` : 'you';
    if (standing.state === 'failed') {
      const text = `A message from ${sender} to “${session.name}” was not delivered: ${standing.problem}.`;
      windows.notify(recipient, { kind: 'undelivered', session, text, messageId: id });
    } else if (!mail.to(to).some((other) => other.id !== id && other.standing.state === 'paused')) {
      const text = `${sender} and “${session.name}” have exchanged ${plural(MAX_EXCHANGES, 'message')} without you, so delivery is paused.`;
      windows.notify(recipient, { kind: 'paused', session, text });
    }
  }
}
