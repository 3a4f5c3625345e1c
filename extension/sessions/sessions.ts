import { randomUUID } from 'node:crypto';
import * as z from 'zod/mini';
import { Activity, Session } from '../protocol/session';
import { Records } from '../store/records';
import type { Store } from '../store/store';

const text = z.nullable(z.string());
const time = z.nullable(z.number());

const RunnerHost = z.object({
  kind: z.literal('runner'),
  launchId: z.string(),
  since: z.number(),
  /** The agent's, once it has started. */
  pid: z.nullable(z.int()),
});
export type RunnerHost = z.infer<typeof RunnerHost>;

/** A process that we did not start: `vela shell`, an integrated terminal's shell, or an agent typed into either. */
const ProcessHost = z.object({ kind: z.enum(['shell', 'terminal', 'outside']), pid: z.int(), started: z.string() });
export type ProcessHost = z.infer<typeof ProcessHost>;

const SessionRecord = z.object({
  ...Activity.shape,
  id: z.string(),
  /** Only a name that someone gave it. */
  name: text,
  agent: text,
  view: Session.shape.view,
  kind: Session.shape.kind,
  project: z.string(),
  /** Where it was launched, and so where it resumes. */
  cwd: z.string(),
  parentId: text,
  conversation: z.nullable(z.int()),
  /** The conversation that it was forked from, and how long that was then. */
  forkOf: z.nullable(z.object({ conversation: z.int(), count: z.int() })),
  agentHome: text,
  model: text,
  effort: text,
  permissionMode: text,
  /** The first message, until the agent has taken it. */
  task: text,
  /** Names the session until its transcript does. */
  opening: text,
  token: z.string(),
  /** The request that created it, so that a retry finds it. */
  requestId: text,
  /** What keeps it live. */
  host: z.nullable(z.union([RunnerHost, ProcessHost])),
  stopping: z.boolean(),
  /** Found as a transcript, and never run by us. */
  found: z.boolean(),
  changedAt: z.number(),
  archivedAt: time,
  deletedAt: time,
});
export type SessionRecord = z.infer<typeof SessionRecord>;

export class Sessions extends Records<string, SessionRecord> {
  constructor(store: Store) {
    super(store, { name: 'sessions', key: 'id', schema: SessionRecord, keyOf: ({ id }) => id });
  }

  create(fields: Pick<SessionRecord, 'project' | 'cwd'> & Partial<SessionRecord>): SessionRecord {
    return this.put({
      id: randomUUID(),
      name: null,
      agent: null,
      view: 'terminal',
      kind: 'interactive',
      parentId: null,
      conversation: null,
      forkOf: null,
      agentHome: null,
      model: null,
      effort: null,
      permissionMode: null,
      task: null,
      opening: null,
      token: randomUUID(),
      requestId: null,
      host: null,
      stopping: false,
      found: false,
      turn: 'unknown',
      reason: null,
      detail: null,
      changedAt: Date.now(),
      archivedAt: null,
      deletedAt: null,
      ...fields,
    });
  }

  live(): SessionRecord[] {
    return this.all().filter(({ host }) => host !== null);
  }

  createdBy(requestId: string): SessionRecord | undefined {
    return this.all().find((session) => session.requestId === requestId);
  }

  /** The session, its parent, and so on up. */
  lineage(id: string | null): SessionRecord[] {
    const session = this.get(id);
    return session ? [session, ...this.lineage(session.parentId)] : [];
  }

  /** The session and all below it, each parent before its children. */
  subtree(root: SessionRecord): SessionRecord[] {
    const children = new Map<string, SessionRecord[]>();
    for (const session of this.all())
      if (session.parentId) children.set(session.parentId, [...(children.get(session.parentId) ?? []), session]);
    const members = [root];
    for (const member of members) members.push(...(children.get(member.id) ?? []));
    return members;
  }

  /** Records that whatever kept the session live has ended. */
  markEnded(id: string, activity: Partial<Activity>): void {
    this.update(id, { host: null, stopping: false, changedAt: Date.now(), ...activity });
  }
}
