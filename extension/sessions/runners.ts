import { mkdirSync, rmSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '../platform/environment';
import { errorCode, isNobodyListening } from '../platform/failures';
import { killTree } from '../platform/killTree';
import { logFailure } from '../platform/log';
import type { Paths } from '../platform/paths';
import { bundlePath, startDetached, type Runtime } from '../platform/runtime';
import { Signal, type Disposable } from '../platform/signal';
import { TASK_ID } from '../protocol/mail';
import { RUNNER_PROTOCOL, type FromRunner, type Launch, type Snapshot, type ToRunner } from '../protocol/runner';
import { linkToRunner, type RunnerLink } from '../protocol/runnerLink';
import { launchMark, survivorsText } from '../protocol/variables';
import type { Store } from '../store/store';
import type { Bindings } from './bindings';
import type { RunnerHost, SessionRecord, Sessions } from './sessions';

export const RUNNER_START_MS = 20_000;
/** There is one for each agent, so they trade a little speed for memory. */
const RUNNER_FLAGS = ['--max-semi-space-size=1', '--max-opt=1'];
const RECONNECT_MS = 10;
const STORE_RETRY_MS = 1000;
const RECOVERY_WAIT_MS = 1000;
const ANSWER_WAIT_MS = 5000;

interface Followed {
  link?: RunnerLink;
  /** The last on the connection that is open. */
  snapshot?: Snapshot;
  env?: Environment;
}

export interface Report {
  session: SessionRecord & { host: RunnerHost };
  snapshot: Snapshot;
  /** It is the first on its connection, so what was sent on an earlier one may be lost. */
  isFirst: boolean;
}

/** The server's end of every runner: it stores what they report, and notices when one dies. */
export class Runners implements Disposable {
  /** Fires inside the transaction that stores the snapshot. */
  readonly reported = new Signal<Report>();
  /** The id of a message that a runner has refused. */
  readonly returned = new Signal<string>();
  private readonly followed = new Map<string, Followed>();
  private readonly heard = new Signal<void>();
  private disposed = false;

  constructor(
    private readonly paths: Paths,
    private readonly runtime: Runtime,
    private readonly store: Store,
    private readonly sessions: Sessions,
    private readonly bindings: Bindings,
  ) {}

  /** Catches up with the runners that outlived the last server. */
  async recover(): Promise<void> {
    const started: string[] = [];
    for (const { id, host } of this.sessions.live()) {
      if (host?.kind !== 'runner') continue;
      this.follow(id, host);
      if (host.pid !== null) started.push(host.launchId);
    }
    for (const name of await readdir(this.paths.run)) {
      const launchId = /^r-(\w+)\.sock$/.exec(name)?.[1];
      if (launchId && !this.followed.has(launchId)) this.dismiss(launchId).catch(logFailure);
    }
    const isHeardFrom = (id: string): boolean =>
      !this.followed.has(id) || this.followed.get(id)?.snapshot !== undefined;
    await this.heard.until(() => started.every(isHeardFrom), RECOVERY_WAIT_MS);
  }

  /** Safe to repeat: only one runner can claim a launch. */
  start(host: RunnerHost, launch: Launch): void {
    for (const folder of [this.paths.requests(launch.sessionId), this.paths.replies(launch.sessionId)])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    startDetached(
      this.paths,
      this.runtime,
      [...RUNNER_FLAGS, bundlePath(this.runtime, 'runner')],
      JSON.stringify(launch),
    );
    this.follow(launch.sessionId, host);
  }

  send({ launchId }: RunnerHost, message: ToRunner): void {
    this.followed.get(launchId)?.link?.send(message);
  }

  snapshotOf({ launchId }: RunnerHost): Snapshot | undefined {
    return this.followed.get(launchId)?.snapshot;
  }

  /** The environment that the agent was launched with, which only its runner keeps. */
  async environmentOf({ launchId }: RunnerHost): Promise<Environment> {
    const followed = this.followed.get(launchId);
    if (!followed?.env) followed?.link?.send({ type: 'environment' });
    await this.heard.until(() => followed?.env !== undefined, ANSWER_WAIT_MS);
    if (!followed?.env) throw new Error("the session's runner does not answer");
    return followed.env;
  }

  /** Ends what is left of a launch whose runner cannot. */
  async sweep(sessionId: string, { launchId }: RunnerHost): Promise<void> {
    const survivors = await killTree({ root: undefined, mark: launchMark(launchId) });
    const session = this.current(sessionId, launchId);
    if (!session) return;
    const turn = session.turn === 'waiting' ? 'waiting' : 'unknown';
    if (survivors.length > 0)
      this.sessions.markEnded(sessionId, { turn, reason: 'stop-failed', detail: survivorsText(survivors) });
    else if (session.stopping) this.sessions.markEnded(sessionId, { turn, reason: 'stopped', detail: null });
    else
      this.sessions.markEnded(sessionId, {
        turn,
        reason: 'lost',
        detail: 'its runner was killed, or the machine restarted',
      });
  }

  /** A runner that has ended starts a server unless it has been let go. */
  async allReleased(): Promise<void> {
    await this.heard.until(() => this.followed.size === 0, ANSWER_WAIT_MS);
  }

  dispose(): void {
    this.disposed = true;
    for (const { link } of this.followed.values()) link?.close();
  }

  private current(sessionId: string, launchId: string): (SessionRecord & { host: RunnerHost }) | undefined {
    const session = this.disposed ? undefined : this.sessions.get(sessionId);
    const host = session?.host;
    return session && host?.kind === 'runner' && host.launchId === launchId ? { ...session, host } : undefined;
  }

  private follow(sessionId: string, { launchId }: RunnerHost): void {
    if (this.followed.has(launchId)) return;
    const followed: Followed = {};
    this.followed.set(launchId, followed);
    const keepLinked = async (): Promise<void> => {
      for (let session; (session = this.current(sessionId, launchId)); await sleep(RECONNECT_MS))
        await this.listen(session, followed).catch((error: unknown) => sleep(STORE_RETRY_MS, logFailure(error)));
      if (!this.disposed) await this.dismiss(launchId).catch(logFailure);
      this.followed.delete(launchId);
      this.heard.emit();
    };
    keepLinked().catch(logFailure);
  }

  /** One connection, until it closes. */
  private async listen({ id, host }: SessionRecord & { host: RunnerHost }, followed: Followed): Promise<void> {
    let failure: unknown;
    const take = (message: FromRunner): void => {
      try {
        if (message.type === 'snapshot') this.record(id, host.launchId, message.snapshot, followed);
        if (message.type === 'environment') followed.env = message.env;
        if (message.type === 'returned') this.returned.emit(message.id);
      } catch (error) {
        // The runner sends its snapshot again on the next connection.
        failure = error;
        followed.link?.close();
      }
      this.heard.emit();
    };
    try {
      this.paths.linkSocketFolder();
      followed.link = await linkToRunner(this.paths, this.paths.runnerSocket(host.launchId), take);
    } catch (error) {
      if (errorCode(error) === 'EAGAIN') return;
      if (!isNobodyListening(error)) throw error;
      const isStarting = host.pid === null && Date.now() - host.since < RUNNER_START_MS;
      return isStarting ? undefined : this.sweep(id, host);
    }
    if (this.disposed) return followed.link.close();
    followed.link.send({ type: 'watch' });
    if (this.sessions.get(id)?.stopping) this.send(host, { type: 'stop' });
    await followed.link.closed;
    followed.snapshot = undefined;
    if (failure instanceof Error) throw failure;
  }

  private record(sessionId: string, launchId: string, snapshot: Snapshot, followed: Followed): void {
    const session = this.current(sessionId, launchId);
    const isFirst = followed.snapshot === undefined;
    if (!session) return followed.link?.close();
    const { pid, turn, reason, detail, changedAt, ended, model, effort } = snapshot;
    const task = snapshot.deliveries[TASK_ID]?.state;
    const isUnderstood = snapshot.protocol <= RUNNER_PROTOCOL;
    followed.snapshot = snapshot;
    this.store.transaction(() => {
      this.bindings.bind(session, snapshot.conversations);
      this.sessions.update(sessionId, {
        ...(isUnderstood
          ? { turn, reason, detail }
          : { turn: 'unknown', reason: 'no-signal', detail: 'a newer Vela started it' }),
        changedAt,
        host: ended ? null : pid === session.host.pid ? session.host : { ...session.host, pid },
        stopping: session.stopping && !ended,
        task: task === 'taken' || task === 'answered' ? null : session.task,
        ...{ model, effort, permissionMode: snapshot.permissionMode ?? session.permissionMode },
        personAt: Math.max(session.personAt, snapshot.personAt),
      });
      if (isUnderstood) this.reported.emit({ session, snapshot, isFirst });
    });
    if (ended) followed.link?.close();
  }

  /** Lets go of a runner whose launch is over, or that no session knows, and removes its names. */
  private async dismiss(launchId: string): Promise<void> {
    const { paths } = this;
    const link = await linkToRunner(paths, paths.runnerSocket(launchId), (message) => {
      if (message.type !== 'snapshot') return;
      link?.send({ type: message.snapshot.ended ? 'release' : 'stop' });
    }).catch(() => undefined);
    link?.send({ type: 'watch' });
    await link?.closed;
    if (process.platform === 'win32') return;
    for (const name of [paths.runnerSocket, paths.hookSocket, paths.driverSocket, paths.sshAgentLink])
      rmSync(name(launchId), { force: true });
  }
}
