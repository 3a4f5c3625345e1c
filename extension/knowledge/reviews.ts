import type { Indexer } from '../conversations/indexer';
import type { Messages } from '../conversations/messages';
import { readMessages } from '../conversations/reading';
import { answererFor, answeringDriver, ask } from '../history/asking';
import { maskCredentials } from '../platform/credentials';
import type { Environment } from '../platform/environment';
import { errorMessage, NotOwnerError } from '../platform/failures';
import { logFailure } from '../platform/log';
import { oneLine, plural } from '../platform/plainText';
import type { Disposable } from '../platform/signal';
import { cannotReview, inTrash, notAnAgent } from '../protocol/errors';
import type { ReviewStatus } from '../protocol/knowledge';
import { REVIEW_OF } from '../protocol/wording';
import type { Catalogue } from '../sessions/catalogue';
import type { Requesters } from '../sessions/requesters';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { StoredSettings } from '../sessions/settings';
import type { Windows } from '../sessions/windows';
import { Records } from '../store/records';
import type { Store } from '../store/store';
import { readProposals, type Proposal } from './entries';
import type { Drawn, Memories } from './memories';
import { asPiece, reviewQuestion } from './reviewQuestion';

const REVIEW_MS = 15 * 60_000;
/** Every reload kills the server and the review with it, and each new attempt spends tokens. */
const MAX_ATTEMPTS = 2;

export interface Review {
  /** Its `dreaming` session's. */
  id: string;
  sourceId: string;
  /** The messages that it reads. */
  from: number;
  to: number;
  isAutomatic: boolean;
  attempts: number;
  /** Null until its entries are saved. */
  drawn: Drawn[] | null;
}

interface Parts {
  store: Store;
  settings: StoredSettings;
  sessions: Sessions;
  catalogue: Catalogue;
  indexer: Indexer;
  messages: Messages;
  requesters: Requesters;
  windows: Windows;
  memories: Memories;
}

interface Wish {
  requestId: string;
  agent?: string;
  env?: Environment;
  /** Given for an automatic one, which reads only what is new. */
  from?: number;
}

function outcomeOf(drawn: Drawn[]): string {
  const count = (outcome: Drawn['outcome']): number => drawn.filter((each) => each.outcome === outcome).length;
  const parts = [
    count('new') > 0 && plural(count('new'), 'new memory', 'new memories'),
    count('updated') > 0 && `${count('updated')} updated`,
    count('kept') > 0 && `${count('kept')} kept as you edited`,
  ];
  return parts.filter(Boolean).join(', ') || 'nothing new to remember';
}

/**
 * Has an agent with no tools draw memories from a session. Its `dreaming` session has no runner: it is `preparing`
 * for as long as the review lasts, so that whatever stops a session cancels it.
 */
export class Reviews extends Records<string, Review> implements Disposable {
  private readonly running = new Map<string, AbortController>();

  constructor(private readonly parts: Parts) {
    super(parts.store, { name: 'reviews', key: 'id', keyOf: ({ id }) => id });
    const { sessions, catalogue } = parts;
    catalogue.amend((status) => {
      if (status.kind !== 'dreaming' || status.live) return;
      status.resumable = false;
      if (status.reason === 'preparing')
        Object.assign(status, { live: true, state: 'working', turn: 'working', reason: null });
    });
    sessions.changed.subscribe(({ before, after }) => {
      if (before && after?.reason !== 'preparing') this.running.get(before.id)?.abort();
      if (before && !after) this.forgetErased();
    });
  }

  /** Takes up the reviews that the last server died in. */
  recover(): void {
    this.forgetErased();
    for (const review of this.all().filter(({ id }) => this.isUnderWay(id))) {
      if (review.attempts < MAX_ATTEMPTS) this.run(review).catch(logFailure);
      else this.fail(review, 'the server ended during it, twice');
    }
  }

  isUnderWay(id: string): boolean {
    return this.parts.sessions.get(id)?.reason === 'preparing';
  }

  /** Returns once it is recorded. One that is under way for the same session is joined. */
  async begin(source: SessionRecord, { requestId, agent, env, from }: Wish): Promise<Review> {
    const { store, settings, sessions, catalogue, indexer, requesters } = this.parts;
    const name = catalogue.nameOf(source);
    if (source.agent === null) throw notAnAgent(name);
    if (source.deletedAt !== null) throw inTrash(name);
    const usual = settings.current.dreaming.agent || answererFor(source.agent);
    const driver = answeringDriver(agent ?? usual, settings.current);
    if (source.conversation !== null) await indexer.sync(source.conversation);
    const earlier =
      this.get(sessions.createdBy(requestId)?.id) ??
      this.all().find(({ id, sourceId }) => sourceId === source.id && this.isUnderWay(id));
    if (earlier) return earlier;
    const to = catalogue.conversationOf(source)?.count ?? 0;
    if (to === 0) throw cannotReview(name, 'nothing has been said in it');
    const review = store.transaction(() => {
      const { id } = sessions.create({
        ...{ requestId, kind: 'dreaming', reason: 'preparing', project: source.project, cwd: source.cwd },
        name: `${REVIEW_OF} ${oneLine(name, 60)}`,
        agent: driver.name,
      });
      const isAutomatic = from !== undefined;
      return this.put({ id, sourceId: source.id, from: from ?? 0, to, isAutomatic, attempts: 0, drawn: null });
    });
    if (env) requesters.remember(review.id, env);
    this.run(review).catch(logFailure);
    return review;
  }

  status({ id, sourceId, drawn }: Review): ReviewStatus {
    const { reason, detail = null } = this.parts.sessions.get(id) ?? {};
    const memories = [...new Set(drawn?.map((each) => each.id))].flatMap((each) => this.parts.memories.get(each) ?? []);
    return {
      ...{ id, sourceId, outcome: detail },
      state: drawn ? 'done' : reason === 'preparing' ? 'running' : reason === 'exited' ? 'failed' : 'cancelled',
      memories: memories.map((memory) => ({ id: memory.id, title: memory.title })),
    };
  }

  dispose(): void {
    for (const controller of this.running.values()) controller.abort();
  }

  private async run(review: Review): Promise<void> {
    const { id } = review;
    const cancel = new AbortController();
    const timeout = AbortSignal.timeout(REVIEW_MS);
    this.running.set(id, cancel);
    this.update(id, { attempts: review.attempts + 1 });
    try {
      const proposals = await this.consult(review, AbortSignal.any([cancel.signal, timeout]));
      if (!cancel.signal.aborted) this.save(review, proposals);
    } catch (error) {
      if (error instanceof NotOwnerError || cancel.signal.aborted) return;
      this.fail(review, timeout.aborted ? `no answer came in ${REVIEW_MS / 60_000} minutes` : errorMessage(error));
    } finally {
      this.running.delete(id);
    }
  }

  private async consult({ id, sourceId, from, to }: Review, abort: AbortSignal): Promise<Proposal[]> {
    const { settings, sessions, catalogue, messages, requesters, memories } = this.parts;
    const agent = sessions.get(id)?.agent ?? '';
    const { agents, reference, dreaming } = settings.current;
    const conversation = catalogue.resolve(sourceId).conversation ?? 0;
    const read = await readMessages(messages, conversation, { from, to, tools: false, masked: true });
    const env = await requesters.environmentOf(id);
    abort.throwIfAborted();
    const model = (agent === dreaming.agent && dreaming.model) || agents[agent]?.model;
    const { answer } = await ask({
      ...{ agent, env, abort, pieces: read.map(asPiece) },
      question: maskCredentials(reviewQuestion(memories.drawnFrom(sourceId))),
      settings: {
        ...settings.current,
        agents: { ...agents, [agent]: { ...agents[agent], model } },
        reference: { ...reference, context: 'full' },
      },
    });
    return readProposals(maskCredentials(answer), to);
  }

  private save(review: Review, proposals: Proposal[]): void {
    const { store, sessions, catalogue, memories } = this.parts;
    const { id, sourceId } = review;
    const source = catalogue.resolve(sourceId);
    if (source.deletedAt !== null) throw inTrash(catalogue.nameOf(source));
    store.transaction(() => {
      const drawn = memories.draw(id, source, proposals);
      this.update(id, { drawn });
      sessions.markEnded(id, { reason: null, detail: outcomeOf(drawn) });
    });
    if (!review.isAutomatic) this.notify(id, 'completed', 'has finished');
  }

  private fail({ id }: Review, problem: string): void {
    this.parts.sessions.markEnded(id, { reason: 'exited', detail: problem });
    this.notify(id, 'trouble', 'has failed, and changed nothing');
  }

  private notify(id: string, kind: 'completed' | 'trouble', what: string): void {
    const { sessions, catalogue, windows } = this.parts;
    const session = sessions.get(id);
    if (!session) return;
    const text = `“${session.name}” ${what}: ${session.detail?.replace(/\.$/, '')}.`;
    windows.notify(session, { kind, session: catalogue.status(session), text });
  }

  /** A review bears its source's name and may quote it, so it goes when that is erased. */
  private forgetErased(): void {
    const { store, sessions } = this.parts;
    const gone = this.all().filter(({ id, sourceId }) => !sessions.get(id) || !sessions.get(sourceId));
    if (gone.length === 0) return;
    store.transaction(() => {
      for (const { id } of gone) {
        this.remove(id);
        sessions.remove(id);
      }
    });
  }
}
