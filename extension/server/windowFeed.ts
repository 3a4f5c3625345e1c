import { drivers, readers } from '../agents';
import type { Host } from '../commands/host';
import type { Disposable } from '../platform/signal';
import type { WindowEvent, WindowState } from '../protocol/window';
import { repairSshAgent } from '../sessions/sshAgent';
import { feedWork } from './workFeed';

const BATCH = 500;

/** Keeps one window told of the sessions: all of them at first, then what changes. */
export function feedWindow(host: Host, state: WindowState, send: (event: WindowEvent) => void): Disposable {
  const { sessions, catalogue, windows, paths } = host;
  for (const session of sessions.live())
    if (session.host?.kind === 'runner') repairSshAgent(paths.sshAgentLink(session.host.launchId), state.sshAuthSock);

  send({
    type: 'hello',
    agents: drivers.map((driver) => ({
      name: driver.name,
      title: driver.title,
      isHostedWhenTyped: driver.isInteractive !== undefined,
    })),
    identityVariables: readers.flatMap(({ conversationVariable }) => conversationVariable ?? []),
    tabs: windows.savedTabs(state.workspace),
    ids: sessions.all().map(({ id }) => id),
    sessions: sessions.live().map((session) => catalogue.status(session)),
  });
  const disconnect = windows.connect(state, send);

  const touched = new Set<string>();
  const unsent = catalogue.latestFirst(sessions.all().filter((session) => !session.host)).map(({ id }) => id);
  let timer: NodeJS.Immediate | undefined;
  function flush(): void {
    const ids = [...touched].slice(0, BATCH);
    for (const id of ids) touched.delete(id);
    ids.push(...unsent.splice(0, BATCH - ids.length));
    const changed = ids.flatMap((id) => sessions.get(id) ?? []).map((session) => catalogue.status(session));
    send({ type: 'sessions', changed, removed: ids.filter((id) => !sessions.get(id)) });
    timer = touched.size + unsent.length > 0 ? setImmediate(flush) : undefined;
  }
  flush();
  const work = feedWork(host, state.id, send);
  const subscription = catalogue.changed.subscribe((id) => {
    touched.add(id);
    timer ??= setImmediate(flush);
  });

  return {
    dispose() {
      clearImmediate(timer);
      subscription.dispose();
      work.dispose();
      disconnect();
    },
  };
}
