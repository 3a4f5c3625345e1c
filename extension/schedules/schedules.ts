import { nameFrom } from '../conversations/revision';
import type { Environment } from '../platform/environment';
import { logFailure } from '../platform/log';
import { oneLine } from '../platform/plainText';
import { referredTo } from '../platform/references';
import type { Disposable } from '../platform/signal';
import { ambiguousSchedule, invalidCron, stillRunning, unknownSchedule } from '../protocol/errors';
import type { Schedule, ScheduleWish } from '../protocol/schedule';
import { localTime, shortId } from '../protocol/wording';
import type { Catalogue } from '../sessions/catalogue';
import type { Requesters } from '../sessions/requesters';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { StoredSettings } from '../sessions/settings';
import { Records } from '../store/records';
import type { Store } from '../store/store';
import { nextTime } from './cron';

/** Timers stand still while a machine sleeps, and know nothing of a clock that is set. */
const LONGEST_WAIT_MS = 30_000;
const LISTED_RUNS = 100;
const NAME_LENGTH = 50;

export interface ScheduleRecord extends ScheduleWish {
  id: string;
  project: string;
  agentHome: string | null;
  /** The request that added it, so that a retry finds it. */
  requestId: string;
  dueAt: number | null;
  lastRunAt: number | null;
  runs: string[];
  skipped: number;
}

interface Parts {
  store: Store;
  settings: StoredSettings;
  sessions: Sessions;
  catalogue: Catalogue;
  requesters: Pick<Requesters, 'remember'>;
  /** Ends the agent of a finished run, unless someone is using it. */
  retire: (session: SessionRecord) => void;
  now: () => number;
}

const iso = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());

/**
 * Starts sessions at their times. One transaction records a run's session and moves the time on, and what has been
 * recorded is started by whichever server lives: so no run is lost or doubled.
 */
export class Schedules extends Records<string, ScheduleRecord> implements Disposable {
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly parts: Parts) {
    super(parts.store, { name: 'schedules', key: 'id', keyOf: ({ id }) => id });
    this.changed.subscribe(() => this.arm());
  }

  /** Throws for an expression that is wrong, or that never comes true. */
  firstTime(cron: string): number {
    const time = nextTime(cron, this.parts.now());
    if (time === null) throw invalidCron(cron, 'no such time ever comes');
    return time;
  }

  add(fields: Omit<ScheduleRecord, 'dueAt' | 'lastRunAt' | 'runs' | 'skipped'>): ScheduleRecord {
    const name = oneLine(nameFrom(fields.name) || nameFrom(fields.prompt), NAME_LENGTH);
    return (
      this.all().find(({ requestId }) => requestId === fields.requestId) ??
      this.put({ ...fields, name, dueAt: this.firstTime(fields.cron), lastRunAt: null, runs: [], skipped: 0 })
    );
  }

  /** An id or its start, a name, or a part of one. */
  resolve(reference: string): ScheduleRecord {
    const found = referredTo(reference, this.all(), ({ name }) => name);
    if (!found[0]) throw unknownSchedule(reference);
    if (found.length === 1) return found[0];
    throw ambiguousSchedule(
      reference,
      found.map(({ id, name }) => `${shortId(id)}  ${name}`),
    );
  }

  describe(schedule: ScheduleRecord): Schedule {
    const { id, name, cron, prompt, agent, model, effort, view, cwd, project, skipped } = schedule;
    return {
      ...{ id, name, cron, prompt, agent, model, effort, view, cwd, project, skipped },
      ...{ nextRun: iso(schedule.dueAt), lastRun: iso(schedule.lastRunAt) },
      runs: schedule.runs.filter((run) => this.parts.sessions.get(run)),
    };
  }

  /** An extra run, which moves no time. */
  runNow(schedule: ScheduleRecord, requestId: string, env: Environment): SessionRecord {
    const { store, sessions, requesters } = this.parts;
    const earlier = sessions.createdBy(requestId);
    if (earlier) return earlier;
    const busy = this.unfinishedRun(schedule);
    if (busy) throw stillRunning(schedule.name, shortId(busy));
    return store.transaction(() => {
      const session = this.record(schedule, requestId);
      requesters.remember(session.id, env);
      return session;
    });
  }

  /** Runs whatever is due, once however many of its times have passed. Start-up calls it too. */
  tick(): void {
    const { store, now } = this.parts;
    for (const schedule of this.all()) {
      const { id, cron, dueAt, skipped } = schedule;
      if (dueAt === null || dueAt > now()) continue;
      store.transaction(() => {
        if (this.unfinishedRun(schedule)) this.update(id, { skipped: skipped + 1 });
        else this.record(schedule, null);
        this.update(id, { dueAt: nextTime(cron, now()) });
      });
    }
    this.arm();
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private arm(atLeastMs = 0): void {
    clearTimeout(this.timer);
    const soonest = Math.min(...this.all().map(({ dueAt }) => dueAt ?? Infinity));
    if (soonest === Infinity) return;
    const tick = (): void => {
      try {
        this.tick();
      } catch (error) {
        logFailure(error);
        this.arm(LONGEST_WAIT_MS);
      }
    };
    this.timer = setTimeout(tick, Math.max(atLeastMs, Math.min(soonest - this.parts.now(), LONGEST_WAIT_MS))).unref();
  }

  private unfinishedRun({ runs }: ScheduleRecord): string | undefined {
    const session = this.parts.sessions.get(runs.at(-1));
    if (!session) return undefined;
    const { live, state, queued, reason } = this.parts.catalogue.status(session);
    return reason === 'preparing' || (live && (state !== 'waiting' || queued > 0)) ? session.id : undefined;
  }

  private record(schedule: ScheduleRecord, requestId: string | null): SessionRecord {
    const { store, settings, sessions, retire, now } = this.parts;
    const { id, name, prompt, agent, agentHome, cwd, project, runs } = schedule;
    const configured = settings.current.agents[agent];
    const last = sessions.get(runs.at(-1));
    const session = sessions.create({
      ...{ requestId, kind: 'scheduler', reason: 'preparing', agent, agentHome, cwd, project, task: prompt },
      name: `${name} ${localTime(now())}`,
      model: schedule.model ?? (configured?.model || null),
      effort: schedule.effort ?? (configured?.effort || null),
      view: schedule.view ?? configured?.view ?? 'terminal',
      permissionMode: configured?.permissionMode || null,
    });
    this.update(id, { runs: [...runs, session.id].slice(-LISTED_RUNS), lastRunAt: now(), skipped: 0 });
    if (last?.host) store.follow({ announce: () => retire(last) });
    return session;
  }
}
