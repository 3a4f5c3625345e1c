import * as z from 'zod/mini';
import { timedOut } from '../protocol/errors';
import type { SessionStatus } from '../protocol/session';
import { shortId } from '../protocol/wording';
import type { SessionRecord } from '../sessions/sessions';
import { command, type Context } from './command';
import { flag, optional, parameter, SESSION_HELP, wholeNumber } from './parameters';
import { explanation, sessionTable, stateTone } from './sessionTable';
import type { Style } from './style';

const RECENT_MS = 24 * 60 * 60 * 1000;

interface Report {
  sessions: SessionStatus[];
  /** With --wait and --follow: the ids of the sessions that changed. */
  changed?: string[];
}

/** One that is starting or has a message to take is about to work, so `vstat --follow` does not return at once. */
const isBusy = ({ live, state, reason, queued, paused }: SessionStatus): boolean =>
  state === 'working' ||
  reason === 'preparing' ||
  (live && (reason === 'starting' || (state === 'waiting' && queued > 0 && !paused)));

/** A shell has no state of its own, but its jobs are work. */
const standingOf = ({ agent, state, turn, reason }: SessionStatus): string =>
  agent === null ? (state === 'working' ? state : '') : `${state} ${turn} ${reason}`;

const changeLine = (session: SessionStatus, style: Style): string =>
  `${style('dim', new Date().toTimeString().slice(0, 8))}  ${shortId(session.id)}  ` +
  `${style(stateTone(session), session.state.padEnd(7))}  ${session.name}${style('dim', explanation(session))}`;

function followSummary({ sessions }: Report, callerId: string): string {
  const others = sessions.filter(({ id }) => id !== callerId);
  const named = (some: SessionStatus[]): string => some.map(({ id, name }) => `${name} (${shortId(id)})`).join(', ');
  const asking = others.filter(({ state }) => state === 'asking');
  const busy = others.filter(isBusy);
  return `${busy.length > 0 ? `Still working: ${named(busy)}.` : 'Nobody else is working.'}${asking.length > 0 ? ` Asking: ${named(asking)}.` : ''}`;
}

/** The sessions that one `vstat` looks at, and the changes in them since it began. */
class Watch {
  private readonly changes: SessionStatus[] = [];

  constructor(
    private readonly context: Context,
    private readonly root: SessionRecord | undefined,
    private readonly all: boolean,
  ) {}

  members(): SessionRecord[] {
    const { sessions, catalogue } = this.context.host;
    const root = sessions.get(this.root?.id);
    if (this.root) return root ? sessions.subtree(root).filter(({ deletedAt }) => deletedAt === null) : [];
    const since = Date.now() - RECENT_MS;
    const isRecent = (session: SessionRecord): boolean =>
      session.archivedAt === null && catalogue.activeAt(session) > since && !catalogue.conversationOf(session)?.parent;
    return sessions
      .all()
      .filter((session) => session.deletedAt === null && (this.all || session.host || isRecent(session)));
  }

  report(changed?: SessionStatus[]): Report {
    const { catalogue } = this.context.host;
    const sessions = catalogue.latestFirst(this.members()).map((session) => catalogue.status(session));
    return {
      sessions: sessions.sort((a, b) => Number(b.live) - Number(a.live)),
      changed: changed?.map(({ id }) => id),
    };
  }

  /** Calls `step` with each batch of changes until it returns true. False if a wait ran out first. */
  async each(timeoutMs: number, step: (changed: SessionStatus[]) => boolean): Promise<boolean> {
    const { host, request, abort } = this.context;
    // What changed while the command was starting, or between two servers, counts too.
    const missed = this.members().filter(
      (session) => session.agent && session.changedAt > request.startedAt && this.counts(session),
    );
    this.changes.push(...missed.map((session) => host.catalogue.status(session)));
    const { catalogue, sessions } = host;
    const standings = new Map(this.members().map((session) => [session.id, catalogue.status(session)]));
    let isStirred = false;
    const subscription = catalogue.changed.subscribe((id) => {
      const session = sessions.get(id);
      if (!session || !this.counts(session)) return;
      const [before, after] = [standings.get(id), catalogue.status(session)];
      standings.set(id, after);
      isStirred ||=
        (before !== undefined && isBusy(before) !== isBusy(after)) || host.workflowStore.of(id) !== undefined;
      const isNew = before ? standingOf(before) !== standingOf(after) : after.live && standingOf(after) !== '';
      if (isNew) this.changes.push(after);
    });
    try {
      for (let since = request.startedAt; ;) {
        if (this.changes.length > 0) since = Date.now();
        isStirred = false;
        if (step(this.changes.splice(0))) return true;
        if (
          !(await catalogue.changed.until(
            () => this.changes.length > 0 || isStirred,
            since + timeoutMs - Date.now(),
            abort,
          ))
        )
          return false;
      }
    } finally {
      subscription.dispose();
    }
  }

  /** The caller's own state changes because it runs this command, and history has none. */
  private counts(session: SessionRecord): boolean {
    const { host, caller } = this.context;
    const isInScope = !this.root || host.sessions.lineage(session.id).some(({ id }) => id === this.root?.id);
    return isInScope && session.id !== caller.id && !session.found;
  }
}

export const vstat = command({
  name: 'vstat',
  summary: 'Show which sessions are working, asking, waiting or unknown. That is activity, not whether a task is done.',
  parameters: {
    session: optional('[session]', `keep to a workflow, or to a session and those below it: ${SESSION_HELP}`),
    all: flag('--all', 'include sessions that have been quiet for over a day'),
    wait: flag('--wait', 'return at the next change'),
    follow: flag('--follow', 'print changes until nobody but you is working'),
    timeout: parameter(
      '--timeout <seconds>',
      'how long each wait lasts (60, at most 300)',
      z._default(wholeNumber(0, 300), 60),
    ),
  },
  examples: ['vstat', 'vstat "fix login" --wait', 'vstat --follow --timeout 300', 'vstat --json'],
  isQuick: ({ wait, follow }) => !wait && !follow,

  async run({ session, all, wait, follow, timeout }, context): Promise<Report> {
    const { host, caller } = context;
    host.shells.check();
    const root = session === undefined ? undefined : (host.workflowStore.find(session)?.workflow.plannerId ?? session);
    const watch = new Watch(context, root === undefined ? undefined : host.catalogue.resolve(root, caller), all);
    let report = watch.report();
    if (!wait && !follow) return report;

    if (follow) context.report(report, (style) => sessionTable(watch.report().sessions, style, caller.id));
    const ended = await watch.each(timeout * 1000, (changed) => {
      report = watch.report(changed);
      if (!follow) return changed.length > 0;
      if (changed.length > 0)
        context.report(report, (style) => changed.map((each) => changeLine(each, style)).join('\n'));
      return !report.sessions.some((each) => each.id !== caller.id && (isBusy(each) || host.workflows.awaits(each)));
    });
    if (!ended)
      context.failWith(timedOut(`Nothing changed in ${timeout} s. Nothing was cancelled; run it again to wait on.`));
    return report;
  },

  text: (report, { follow }, style, caller) =>
    follow ? followSummary(report, caller.id) : sessionTable(report.sessions, style, caller.id),
});
