import { readers, drivers } from '../agents';
import type { Host } from '../commands/host';
import type { Disposable } from '../platform/signal';
import type { WindowEvent, WindowState } from '../protocol/window';
import { repairSshAgent } from '../sessions/sshAgent';

/** Keeps one window told of the sessions: all of them at first, then what changes. */
export function feedWindow(host: Host, state: WindowState, send: (event: WindowEvent) => void): Disposable {
  const { sessions, catalogue, windows, paths } = host;
  for (const session of sessions.live())
    if (session.host?.kind === 'runner') repairSshAgent(paths.sshAgentLink(session.host.launchId), state.sshAuthSock);

  send({
    type: 'hello',
    agents: drivers.map(({ name, title }) => ({ name, title })),
    identityVariables: readers.flatMap(({ conversationVariable }) => conversationVariable ?? []),
    tabs: windows.savedTabs(state.workspace),
    sessions: sessions.all().map((session) => catalogue.status(session)),
  });
  const disconnect = windows.connect(state, send);

  const touched = new Set<string>();
  function flush(): void {
    const ids = [...touched];
    touched.clear();
    const changed = ids.flatMap((id) => sessions.get(id) ?? []).map((session) => catalogue.status(session));
    send({ type: 'sessions', changed, removed: ids.filter((id) => !sessions.get(id)) });
  }
  const subscription = catalogue.changed.subscribe((id) => {
    if (touched.size === 0) queueMicrotask(flush);
    touched.add(id);
  });

  return {
    dispose() {
      subscription.dispose();
      disconnect();
    },
  };
}
