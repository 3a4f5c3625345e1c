import type { Host } from '../commands/host';
import type { Disposable } from '../platform/signal';
import type { WindowEvent } from '../protocol/window';
import { isPending } from '../sessions/approvals';
import { feedSources } from './sourcesFeed';

const LISTED_MEMORIES = 200;

interface Source {
  subscribe(listener: () => void): Disposable;
}

/** Keeps one window told of the worktrees, workflows, schedules, memories and cards. They are few, so each list is sent whole. */
export function feedWork(host: Host, windowId: string, send: (event: WindowEvent) => void): Disposable {
  const { sessions, catalogue, windows, approvals, worktreeStore, overview, workflowStore, workflows } = host;
  const { schedules, memories } = host;
  function follow(sources: Source[], describe: () => WindowEvent): Disposable[] {
    let sent = '';
    let timer: NodeJS.Immediate | undefined;
    function flush(): void {
      const event = describe();
      timer = undefined;
      if (sent !== (sent = JSON.stringify(event))) send(event);
    }
    flush();
    return [
      { dispose: () => clearImmediate(timer) },
      ...sources.map((source) => source.subscribe(() => (timer ??= setImmediate(flush)))),
    ];
  }
  const rolesChanged: Source = {
    subscribe: (listener) => catalogue.changed.subscribe((id) => workflowStore.of(id) && listener()),
  };

  const subscriptions = [
    ...follow([overview.changed], () => ({
      type: 'worktrees',
      worktrees: worktreeStore.all().map((each) => overview.describe(each)),
    })),
    ...follow([workflowStore.changed, worktreeStore.changed, rolesChanged], () => ({
      type: 'workflows',
      workflows: workflowStore.all().map((each) => workflows.status(each)),
    })),
    ...follow([schedules.changed], () => ({
      type: 'schedules',
      schedules: schedules.all().map((each) => schedules.describe(each)),
    })),
    ...follow([memories.changed, host.reviews.changed], () => ({
      type: 'memories',
      memories: memories.latest(LISTED_MEMORIES).map((each) => memories.summary(each)),
      total: memories.count,
    })),
    feedSources(host, windowId, send),
    ...follow([approvals.changed, windows.changed], () => ({
      type: 'approvals',
      approvals: approvals
        .all()
        .filter(isPending)
        .sort((a, b) => a.openedAt - b.openedAt)
        .map(({ id, callerId, subject, problem, state }) => {
          const caller = sessions.get(callerId);
          const callerName = caller ? catalogue.nameOf(caller) : null;
          return {
            id,
            callerName,
            subject,
            problem,
            isBusy: state === 'accepted',
            isHere: windows.showing(caller) === windowId,
          };
        }),
    })),
  ];
  return { dispose: () => subscriptions.forEach((each) => each.dispose()) };
}
