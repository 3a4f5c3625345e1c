import { createHash, randomUUID } from 'node:crypto';
import { Attempts } from '../platform/attempts';
import { errorMessage, NotOwnerError } from '../platform/failures';
import { logFailure } from '../platform/log';
import type { Subject, SubjectOf } from '../protocol/approval';
import { badRequest, declined, timedOut, tooManyApprovals, UserError } from '../protocol/errors';
import { Records } from '../store/records';
import type { Store } from '../store/store';
import type { Sessions } from './sessions';
import type { Windows } from './windows';

export const APPROVAL_WAIT_MS = 60_000;
/** How long an outcome waits for the retry of a command that had given up. */
const KEEP_OUTCOME_MS = 10 * 60_000;
const MAX_OPEN = 20;

export interface ApprovalRecord<S extends Subject = Subject> {
  id: string;
  callerId: string | null;
  /** What makes two requests the same one, whatever the user has edited since. */
  key: string;
  /** The command that waits for it, or last did. */
  requestId: string | null;
  subject: S;
  problem: string | null;
  state: 'open' | 'accepted' | 'done' | 'declined';
  result: string | null;
  /** A command has been given its outcome, so the same command again is a new request. */
  isCollected: boolean;
  openedAt: number;
  /** When it was last answered or carried out. */
  at: number;
}

interface Handler<S extends Subject> {
  /** Must be safe to repeat. Returns the id of what it has started. */
  accept(approval: ApprovalRecord<S>): Promise<string> | string;
  decline?(approval: ApprovalRecord<S>): void;
}

export interface Asking {
  callerId: string;
  requestId: string;
  subject: Subject;
  /** What of the subject a retry would repeat. */
  key: unknown;
  deadline: number;
  abort: AbortSignal;
  onShown: () => void;
}

export const isPending = ({ state }: ApprovalRecord): boolean => state === 'open' || state === 'accepted';

/** Cards that wait for a person's yes. One outlasts the command that raised it and the server, and a retry rejoins it. */
export class Approvals extends Records<string, ApprovalRecord> {
  private readonly handlers = new Map<Subject['kind'], Handler<Subject>>();
  private readonly awaited = new Set<string>();
  private readonly running = new Attempts<void>();

  constructor(
    store: Store,
    sessions: Sessions,
    private readonly windows: Windows,
  ) {
    super(store, { name: 'approvals', key: 'id', keyOf: ({ id }) => id });
    sessions.changed.subscribe(({ before, after }) => {
      if (after) return;
      for (const { id, callerId } of this.all()) if (callerId === before?.id) this.remove(id);
    });
  }

  handle<Kind extends Subject['kind']>(kind: Kind, handler: Handler<SubjectOf<Kind>>): void {
    this.handlers.set(kind, handler);
  }

  /** Carries out what was accepted as the last server died. */
  recover(): void {
    this.forgetOld();
    for (const { id, state } of this.all()) if (state === 'accepted') this.carryOut(id).catch(logFailure);
  }

  pendingOf(callerId: string | null): ApprovalRecord[] {
    return this.all().filter((each) => each.callerId === callerId && isPending(each));
  }

  /** A card that no command waits for. */
  open(id: string, callerId: string | null, subject: Subject, fields: Partial<ApprovalRecord> = {}): ApprovalRecord {
    this.forgetOld();
    if (!this.get(id) && this.pendingOf(callerId).length >= MAX_OPEN) throw tooManyApprovals(MAX_OPEN);
    const fresh = { key: id, requestId: null, problem: null, state: 'open', result: null, isCollected: false } as const;
    return (
      this.get(id) ?? this.put({ id, callerId, subject, ...fresh, openedAt: Date.now(), at: Date.now(), ...fields })
    );
  }

  /** The id of what the yes has started, or `undefined` if there is no window to ask in. */
  async ask({
    callerId,
    requestId,
    subject,
    key: keyed,
    deadline,
    abort,
    onShown,
  }: Asking): Promise<string | undefined> {
    const key = createHash('sha256').update(JSON.stringify(keyed)).digest('base64');
    const earlier = (): ApprovalRecord | undefined => {
      const own = this.all().filter((each) => each.callerId === callerId && each.key === key);
      return (
        own.find((each) => each.requestId === requestId) ??
        own.find(({ id, isCollected }) => !isCollected && !this.awaited.has(id))
      );
    };
    this.forgetOld();
    if (!earlier() && !(await this.windows.isAnyThere())) return undefined;
    const { id } = earlier() ?? this.open(randomUUID(), callerId, subject, { key, requestId });
    this.update(id, { requestId });
    this.awaited.add(id);
    const isSettled = (): boolean => ![this.get(id)].some((now) => now && isPending(now));
    if (!isSettled()) onShown();
    await this.changed.until(isSettled, deadline - Date.now(), abort);
    this.awaited.delete(id);
    if (!isSettled())
      throw timedOut(
        'Nobody has confirmed it yet. The card stays open in VS Code; run the same command to wait again.',
      );
    this.update(id, { isCollected: true });
    const result = this.get(id)?.result;
    if (!result) throw declined();
    return result;
  }

  /** What the server has put on a card, such as the setup command, is not for a window to change. */
  edit(id: string, edited: Subject): void {
    const approval = this.get(id);
    if (approval?.state !== 'open') return;
    const { subject } = approval;
    if (subject.kind !== edited.kind) throw badRequest(`that card is of the kind ${subject.kind}`);
    if (subject.kind === 'spawn' && edited.kind === 'spawn')
      this.update(id, { subject: { ...subject, wish: edited.wish } });
    if (subject.kind === 'tasks' && edited.kind === 'tasks')
      this.update(id, { subject: { ...subject, tasks: edited.tasks, feedback: edited.feedback } });
  }

  async answer(id: string, edited: Subject, isAccepted: boolean): Promise<string | undefined> {
    this.store.transaction(() => {
      this.edit(id, edited);
      const approval = this.get(id);
      if (approval?.state !== 'open') return;
      this.update(id, { state: isAccepted ? 'accepted' : 'declined', problem: null, at: Date.now() });
      if (!isAccepted) this.handlers.get(approval.subject.kind)?.decline?.(approval);
    });
    await this.carryOut(id);
    return this.get(id)?.result ?? undefined;
  }

  /** What a session has asked for goes when it is stopped. A workflow's card goes with the workflow. */
  withdrawAllOf(callerId: string): void {
    for (const { id, state, subject } of this.pendingOf(callerId))
      if (state === 'open' && subject.kind !== 'tasks') this.remove(id);
  }

  private carryOut(id: string): Promise<void> {
    const run = async (): Promise<void> => {
      const approval = this.get(id);
      if (approval?.state !== 'accepted') return;
      try {
        const result = await this.handlers.get(approval.subject.kind)?.accept(approval);
        this.update(id, { state: 'done', result, at: Date.now() });
      } catch (error) {
        if (error instanceof NotOwnerError) throw error;
        if (!(error instanceof UserError)) logFailure(error);
        this.update(id, { state: 'open', problem: errorMessage(error) });
      }
    };
    return this.running.share(id, run);
  }

  private forgetOld(): void {
    for (const each of this.all()) if (!isPending(each) && Date.now() - each.at > KEEP_OUTCOME_MS) this.remove(each.id);
  }
}
