import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { coerce, gte } from 'semver';
import which from 'which';
import { drivers } from '../agents';
import type { Driver } from '../agents/agent';
import { askAgent, findAgent } from '../agents/find';
import { searchPath, type Environment } from '../platform/environment';
import { errorMessage } from '../platform/failures';
import { plainText, plural } from '../platform/plainText';
import { inheritable } from '../sessions/environments';
import { velaCommand } from './command';
import type { Host } from './host';

interface AgentHealth {
  name: string;
  title: string;
  path: string | null;
  version: string | null;
  /** How we learn what it is doing. */
  state: 'program-status' | null;
  /** How messages reach its terminal. */
  delivery: string;
  problem: string | null;
}

async function examine(driver: Driver, host: Host, env: Environment): Promise<AgentHealth> {
  const health: AgentHealth = {
    name: driver.name,
    title: driver.title,
    path: null,
    version: null,
    state: null,
    delivery: driver.routeName(host.settings.current.agents[driver.name]?.args ?? []),
    problem: null,
  };
  try {
    const command = await findAgent(driver, host.settings.current.agents[driver.name]?.executable, env);
    health.path = command.at(-1) ?? null;
    health.version = coerce(await askAgent({ command, env, cwd: homedir() }, ['--version']))?.version ?? null;
    if (health.version && gte(health.version, driver.reportsStateSince)) return { ...health, state: 'program-status' };
    return { ...health, problem: `Its state shows as unknown before version ${driver.reportsStateSince}. Update it.` };
  } catch (error) {
    return { ...health, problem: errorMessage(error) };
  }
}

export const doctor = velaCommand({
  name: 'vela doctor',
  summary: 'Check the server, the store and each agent.',
  parameters: {},
  examples: ['vela doctor', 'vela doctor --json'],

  async run(_input, { host, request }) {
    const { paths, store, sessions, conversations } = host;
    const env = inheritable(request.env);
    const curl = await which('curl', { path: searchPath(env).join(':'), nothrow: true });
    return {
      server: { ...host.info, socket: paths.serverSocket, windows: host.windows.all.length },
      dataFolder: paths.home,
      log: paths.log,
      store: { format: store.version, bytes: statSync(paths.store).size, conversations: conversations.all().length },
      sessions: { total: sessions.all().length, live: sessions.live().length },
      client: curl && process.platform !== 'win32' ? 'curl' : 'node',
      agents: await Promise.all(drivers.map((driver) => examine(driver, host, env))),
    };
  },

  text({ server, dataFolder, log, store, sessions, client, agents }, _input, style) {
    const line = (label: string, text: string): string =>
      `${style('bold', label.padEnd(12))} ${plainText(text).replaceAll('\n', `\n${' '.repeat(13)}`)}`;
    const where = server.host === 'editor' ? 'in a VS Code window' : 'headless';
    return [
      line(
        'Server',
        `version ${server.version}, pid ${server.pid}, ${where}; ${plural(server.windows, 'window')} connected`,
      ),
      line('Data folder', dataFolder),
      line('Log', log),
      line(
        'Store',
        `format ${store.format}, ${(store.bytes / 1e6).toFixed(1)} MB, ${plural(store.conversations, 'conversation')}`,
      ),
      line('Sessions', `${sessions.live} live of ${sessions.total}`),
      line('Commands', client === 'curl' ? 'through curl' : 'through Node (curl, where it can be used, is quicker)'),
      ...agents.map(({ title, path, version, delivery, problem }) =>
        line(
          title,
          [
            path && `${version ?? 'unknown version'} at ${path}`,
            problem ?? `state from its program status reports, messages through ${delivery}`,
          ]
            .filter(Boolean)
            .join('; '),
        ),
      ),
    ].join('\n');
  },
});
