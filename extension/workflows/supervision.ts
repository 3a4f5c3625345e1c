import type { Indexer } from '../conversations/indexer';
import type { Messages } from '../conversations/messages';
import type { MailStore } from '../mailbox/mail';
import { maskCredentials } from '../platform/credentials';
import { errorMessage, NotOwnerError } from '../platform/failures';
import { logFailure } from '../platform/log';
import type { Disposable } from '../platform/signal';
import { takes } from '../protocol/runner';
import type { Catalogue } from '../sessions/catalogue';
import type { Launcher } from '../sessions/launcher';
import type { Requesters } from '../sessions/requesters';
import type { Runners } from '../sessions/runners';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { StoredSettings } from '../sessions/settings';
import { holderOf, isActive, rolesOf, type Trouble } from './workflow';
import type { Workflows } from './workflows';
import type { WorkflowRecord, WorkflowStore } from './workflowStore';

/** A role must have been at rest this long: its last step may still be on its way. */
const GRACE_MS = 1000;
const RETRY_LOOK_MS = 60_000;
const LAST_WORDS_LENGTH = 4000;
const LAST_MESSAGES = 20;

type Cause = Omit<Trouble, 'lastWords'>;

interface Parts {
  settings: StoredSettings;
  sessions: Sessions;
  catalogue: Catalogue;
  runners: Runners;
  launcher: Launcher;
  requesters: Requesters;
  indexer: Indexer;
  messages: Messages;
  mail: MailStore;
  workflowStore: WorkflowStore;
  workflows: Workflows;
}

const withDetail = (words: string, { detail }: SessionRecord): string => (detail ? `${words} (${detail})` : words);

/**
 * Wakes the roles that have messages, and notices those that will never hand on. It goes by how things stand and
 * not by events, so that it misses nothing that happened while no server ran.
 */
export class Supervision implements Disposable {
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly waking = new Set<string>();
  /** Messages for which a role has been woken once. */
  private readonly tried = new Set<string>();
  private isDisposed = false;

  constructor(private readonly parts: Parts) {
    const { catalogue, runners, workflowStore } = parts;
    catalogue.changed.subscribe((id) => this.stir(id));
    runners.reported.subscribe(({ session }) => this.stir(session.id));
    workflowStore.changed.subscribe(({ after }) => after && rolesOf(after).forEach((id) => this.stir(id)));
  }

  recover(): void {
    for (const workflow of this.parts.workflowStore.all().filter(isActive))
      for (const id of rolesOf(workflow)) {
        const host = this.parts.sessions.get(id)?.host;
        // The last server may have died between recording a launch and starting its runner.
        if (host?.pid === null) this.wake(id).catch(logFailure);
        this.stir(id);
      }
  }

  dispose(): void {
    this.isDisposed = true;
    for (const timer of this.timers.values()) clearTimeout(timer);
  }

  private activeOf(sessionId: string): WorkflowRecord | undefined {
    const workflow = this.parts.workflowStore.of(sessionId);
    return workflow && isActive(workflow) && !this.isDisposed ? workflow : undefined;
  }

  /** The nearest role at or above the session, which may be waiting for a child of its own. */
  private stir(sessionId: string): void {
    const role = this.parts.sessions.lineage(sessionId).find(({ id }) => this.activeOf(id));
    if (!role) return;
    if (!role.host) queueMicrotask(() => this.wakeIfDue(role.id));
    this.after(role.id, GRACE_MS);
  }

  private after(id: string, delayMs: number): void {
    clearTimeout(this.timers.get(id));
    this.timers.set(id, setTimeout(() => void this.judge(id).catch(logFailure), delayMs).unref());
  }

  /** Only for a message that came after it stopped, so that stopping a role holds. An idle one was not stopped by anyone. */
  private wakeIfDue(id: string): void {
    const { sessions, mail } = this.parts;
    const session = sessions.get(id);
    if (
      !session ||
      session.host ||
      session.reason === 'preparing' ||
      session.archivedAt !== null ||
      session.deletedAt !== null
    )
      return;
    const wasIdle = session.reason === 'stopped' && session.detail !== null;
    const due = mail
      .to(id)
      .filter(
        (each) =>
          each.standing.state === 'stored' && !this.tried.has(each.id) && (wasIdle || each.at >= session.changedAt),
      );
    for (const each of due) this.tried.add(each.id);
    if (due.length > 0) this.wake(id).catch(logFailure);
  }

  private async wake(id: string): Promise<void> {
    const { launcher, catalogue, requesters } = this.parts;
    if (this.waking.has(id) || this.isDisposed) return;
    this.waking.add(id);
    try {
      await launcher.open(catalogue.resolve(id), await requesters.environmentOf(id), {});
    } catch (error) {
      if (error instanceof NotOwnerError) throw error;
      this.stall(id, { kind: 'failed', detail: `could not be started: ${errorMessage(error)}`, lastWords: '' });
    } finally {
      this.waking.delete(id);
    }
  }

  private async judge(id: string): Promise<void> {
    const { sessions, indexer } = this.parts;
    this.timers.delete(id);
    this.retryAfterLimit(id);
    const conversation = sessions.get(id)?.conversation ?? null;
    if (!this.causeOf(id)) return;
    if (conversation !== null) await indexer.sync(conversation);
    const cause = this.causeOf(id);
    if (cause) this.stall(id, { ...cause, lastWords: this.lastWordsOf(id) });
  }

  private stall(sessionId: string, trouble: Trouble): void {
    const workflow = this.activeOf(sessionId);
    if (workflow) this.parts.workflows.take(workflow.id, { kind: 'stall', sessionId, trouble });
  }

  /** Why a role that holds a task will not hand it on. Nothing while it still may. */
  private causeOf(id: string): Cause | undefined {
    const { sessions, mail } = this.parts;
    const [workflow, session] = [this.activeOf(id), sessions.get(id)];
    const held = workflow?.tasks.filter((task) => holderOf(workflow, task) === id) ?? [];
    if (!workflow || !session || held.length === 0 || this.waking.has(id) || session.reason === 'preparing')
      return undefined;
    for (const { letterId } of held) {
      const standing = letterId === null ? undefined : mail.find(letterId)?.standing;
      if (standing?.state === 'failed')
        return { kind: 'failed', detail: `did not get its message: ${standing.problem}` };
    }
    if (!session.host) return this.causeOfEnd(session);
    // Whoever interrupted it is a person, who is seeing to it.
    if (session.reason === 'interrupted' || !this.isAtRest(session, workflow)) return undefined;
    if (session.reason === 'usage-limit')
      return { kind: 'limit', detail: withDetail('has reached a usage limit', session) };
    const how =
      session.reason === 'api-error'
        ? withDetail('has met an API error', session)
        : 'has ended its turn without handing on';
    return { kind: 'silent', detail: how };
  }

  private causeOfEnd(session: SessionRecord): Cause {
    const { reason, detail, task, archivedAt, deletedAt } = session;
    if (archivedAt !== null || deletedAt !== null) return { kind: 'stopped', detail: 'has been archived or deleted' };
    if (reason === 'setup-failed' || (reason === 'exited' && task !== null))
      return { kind: 'failed', detail: `has not started: ${detail ?? 'it exited'}` };
    const hasDied = reason === 'lost' || (reason === 'exited' && detail !== null);
    return hasDied
      ? { kind: 'died', detail: withDetail('has ended unexpectedly', session) }
      : { kind: 'stopped', detail: 'has been stopped' };
  }

  private isAtRest(session: SessionRecord, workflow: WorkflowRecord): boolean {
    const { sessions, catalogue, runners, mail } = this.parts;
    const snapshot = session.host?.kind === 'runner' ? runners.snapshotOf(session.host) : undefined;
    if (!snapshot || takes(snapshot) !== 'any' || session.stopping) return false;
    if (mail.to(session.id).some(({ standing }) => standing.state !== 'failed')) return false;
    const isOwn = ({ id }: SessionRecord): boolean =>
      sessions.lineage(id).find((each) => rolesOf(workflow).includes(each.id))?.id === session.id;
    return !sessions
      .subtree(session)
      .filter(isOwn)
      .map((each) => catalogue.status(each))
      .some(
        ({ state, reason }) =>
          state === 'working' || state === 'asking' || reason === 'starting' || reason === 'preparing',
      );
  }

  private lastWordsOf(id: string): string {
    const { catalogue, messages } = this.parts;
    const conversation = catalogue.conversationOf(catalogue.resolve(id));
    const latest = conversation
      ? messages.slice(conversation.number, conversation.count - LAST_MESSAGES, conversation.count)
      : [];
    // Its answer to the nudge may be shorter than what it said before.
    const answers = latest.filter(
      (message, at) => message.role === 'assistant' && (latest[at + 1]?.role ?? 'user') === 'user',
    );
    return maskCredentials(
      answers
        .slice(-2)
        .map(({ text }) => text)
        .join('\n\n'),
    ).slice(-LAST_WORDS_LENGTH);
  }

  private retryAfterLimit(id: string): void {
    const { settings, workflows } = this.parts;
    const workflow = this.activeOf(id);
    const waitMs = settings.current.workflow.retryAfterLimitMinutes * 60_000;
    for (const task of workflow?.tasks ?? []) {
      if (!workflow || !task.pause || holderOf(workflow, { ...task, state: task.pause.state }) !== id) continue;
      const leftMs = waitMs === 0 ? Infinity : task.pause.at + waitMs - Date.now();
      if (leftMs > 0) this.after(id, Math.min(leftMs, RETRY_LOOK_MS));
      else workflows.take(workflow.id, { kind: 'resume', taskId: task.id });
    }
  }
}
