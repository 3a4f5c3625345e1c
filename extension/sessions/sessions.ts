import { randomUUID } from 'node:crypto';
import type { Activity, Session } from '../protocol/session';
import { Records } from '../store/records';
import type { Store } from '../store/store';

export interface RunnerHost {
  kind: 'runner';
  launchId: string;
  since: number;
  /** The agent's, once it has started. */
  pid: number | null;
}

/** A process that we did not start: `vela shell`, an integrated terminal's shell, or an agent typed into either. */
export interface ProcessHost {
  kind: 'shell' | 'terminal' | 'outside';
  pid: number;
  started: string;
}

export interface SessionRecord extends Activity {
  id: string;
  /** Only a name that someone gave it. */
  name: string | null;
  agent: string | null;
  view: Session['view'];
  kind: Session['kind'];
  project: string;
  /** Where it was launched, and so where it resumes. */
  cwd: string;
  parentId: string | null;
  conversation: number | null;
  /** The conversation that it was forked from, and how long that was then. */
  forkOf: { conversation: number; count: number } | null;
  agentHome: string | null;
  model: string | null;
  effort: string | null;
  permissionMode: string | null;
  /** The first message, until the agent has taken it. */
  task: string | null;
  /** Names the session until its transcript does. */
  opening: string | null;
  token: string;
  /** The request that created it, so that a retry finds it. */
  requestId: string | null;
  /** What keeps it live. */
  host: RunnerHost | ProcessHost | null;
  stopping: boolean;
  /** Found as a transcript, and never run by us. */
  found: boolean;
  changedAt: number;
  /** When a person last said or answered anything in it, or a workflow's step moved it on. */
  personAt: number;
  unread: boolean;
  archivedAt: number | null;
  deletedAt: number | null;
}

export class Sessions extends Records<string, SessionRecord> {
  constructor(store: Store) {
    super(store, { name: 'sessions', key: 'id', keyOf: ({ id }) => id });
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
      personAt: 0,
      unread: false,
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

  /** The agent that a session is, or whose shell it is. With none, a person is behind it. */
  agentOver(session: SessionRecord | undefined): SessionRecord | undefined {
    return this.lineage(session?.id ?? null).find(({ agent }) => agent !== null);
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
