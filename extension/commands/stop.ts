import { plural } from '../platform/plainText';
import { velaCommand } from './command';

export const stop = velaCommand({
  name: 'vela stop',
  summary: 'Stop every session, and the server unless a VS Code window hosts it.',
  parameters: {},
  examples: ['vela stop'],

  async run(_input, { host, caller }) {
    const { sessions, shells, catalogue } = host;
    const live = sessions.all().filter(({ host, reason }) => host || reason === 'preparing');
    // A person's own terminal, and the shell that this command runs in, only cease to be sessions.
    const spared = live.filter(
      ({ id, host }) =>
        host?.kind === 'terminal' || host?.kind === 'outside' || (id === caller?.id && host?.kind === 'shell'),
    );
    const withJobs = new Set(host.jobStore.running().map(({ sessionId }) => sessionId));
    await host.jobs.killAllOf([...withJobs].flatMap((id) => sessions.get(id) ?? []));
    const stopped = await host.stopper.stop(live.filter((session) => !spared.includes(session)));
    for (const { id } of spared) shells.end(id);
    await host.runners.allReleased();
    host.quit();
    return {
      sessions: stopped.map((session) => catalogue.describe(session)),
      serverStopped: host.info.host === 'headless',
    };
  },

  text: ({ sessions, serverStopped }) =>
    `Stopped ${plural(sessions.length, 'session')}${serverStopped ? ' and the server.' : '. The server stays for as long as its VS Code window.'}`,
});
