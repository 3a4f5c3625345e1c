import { nameFrom } from '../conversations/revision';
import { killTree } from '../platform/killTree';
import { logFailure } from '../platform/log';
import { findProcess, pidExists, processLookup } from '../platform/processes';
import type { Disposable } from '../platform/signal';
import { badRequest } from '../protocol/errors';
import { survivorsText } from '../protocol/variables';
import { checkMayHaveChild } from './limits';
import { projectOf } from './projects';
import type { ProcessHost, SessionRecord, Sessions } from './sessions';
import type { StoredSettings } from './settings';

const CHECK_INTERVAL_MS = 2000;

export interface ShellWish {
  kind: 'shell' | 'terminal';
  pid: number;
  cwd: string;
  name?: string;
  parent?: SessionRecord;
  requestId?: string;
}

/** Sessions whose process we did not start. They are live for as long as it is. */
export class Shells implements Disposable {
  private timer: NodeJS.Timeout | undefined;
  private disposed = false;

  constructor(
    private readonly sessions: Sessions,
    private readonly settings: StoredSettings,
    /** It has a job or a card. */
    private readonly hasLeftWork: (sessionId: string) => boolean,
  ) {
    sessions.changed.subscribe(({ after }) => after?.host && this.scheduleCheck());
  }

  /** While no server ran, a pid may have passed to another process. */
  async recover(): Promise<void> {
    if (this.hosted().length === 0) return;
    const lookUp = await processLookup();
    for (const { id, host } of this.hosted()) if (lookUp(host.pid)?.started !== host.started) this.end(id);
    this.scheduleCheck();
  }

  async begin({ kind, pid, cwd, name, parent, requestId }: ShellWish): Promise<SessionRecord> {
    const [project, info] = await Promise.all([projectOf(cwd), findProcess(pid)]);
    const started = info?.started;
    if (started === undefined) throw badRequest(`there is no process ${pid}`);
    const earlier = requestId
      ? this.sessions.createdBy(requestId)
      : this.hosted().find(({ host }) => host.pid === pid && host.started === started);
    if (earlier) return earlier;
    if (parent) checkMayHaveChild(this.sessions, this.settings.current, parent.id, 'shell');
    return this.sessions.create({
      project,
      cwd,
      name: nameFrom(name ?? '') || null,
      parentId: parent?.id ?? null,
      requestId: requestId ?? null,
      host: { kind, pid, started },
    });
  }

  /** A shell that leaves nothing behind is forgotten. */
  end(id: string): void {
    const session = this.sessions.get(id);
    if (!session?.host || session.host.kind === 'runner') return;
    const isForgotten = session.agent === null && this.sessions.subtree(session).length === 1 && !this.hasLeftWork(id);
    if (isForgotten) this.sessions.remove(id);
    else this.sessions.markEnded(id, { reason: session.stopping ? 'stopped' : 'exited' });
  }

  async stop(id: string, host: ProcessHost): Promise<void> {
    const survivors = await killTree({ root: host, mark: `VELA_SESSION=${id}` });
    if (survivors.length > 0) this.sessions.markEnded(id, { reason: 'stop-failed', detail: survivorsText(survivors) });
    else this.end(id);
  }

  /** Ends the sessions whose process has gone. */
  check(): void {
    for (const { id, host } of this.hosted()) if (!pidExists(host.pid)) this.end(id);
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.timer);
  }

  private hosted(): (SessionRecord & { host: ProcessHost })[] {
    return this.sessions
      .live()
      .filter((each): each is SessionRecord & { host: ProcessHost } => each.host?.kind !== 'runner');
  }

  private scheduleCheck(): void {
    if (this.timer || this.disposed || this.hosted().length === 0) return;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      try {
        this.check();
      } catch (error) {
        logFailure(error);
      }
      this.scheduleCheck();
    }, CHECK_INTERVAL_MS).unref();
  }
}
