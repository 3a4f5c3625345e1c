import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { coerce, satisfies } from 'semver';
import { isKnownAgent } from '../agents';
import { agentHome, type Driver, type Routes } from '../agents/agent';
import { askAgent, findAgent } from '../agents/find';
import type { Environment } from '../platform/environment';
import { errorMessage } from '../platform/failures';
import { plainText, plural } from '../platform/plainText';
import { findProgram } from '../platform/programs';
import { inheritable } from '../sessions/environments';
import { agentNames, driverNamed } from '../sessions/launcher';
import { velaCommand } from './command';
import type { Host } from './host';

interface AgentHealth extends Routes {
  name: string;
  title: string;
  path: string | null;
  version: string | null;
  /** Where its conversations are read from. */
  reading: string;
  problem: string | null;
}

async function examine(driver: Driver, host: Host, env: Environment): Promise<AgentHealth> {
  const { name, title, versions } = driver;
  const { executable, args = [] } = host.settings.current.agents[name] ?? {};
  const reading = isKnownAgent(name) ? agentHome(driver, env) : 'what we see in its chat';
  const health: AgentHealth = {
    name,
    title,
    path: null,
    version: null,
    ...(await driver.routes({ args, env })),
    reading,
    problem: null,
  };
  try {
    const command = await findAgent(driver, executable, env);
    health.path = command.at(-1) ?? null;
    if (!isKnownAgent(name)) return health;
    health.version = coerce(await askAgent({ command, env, cwd: homedir() }, ['--version']))?.version ?? null;
    if (health.version && satisfies(health.version, versions)) return health;
    return {
      ...health,
      state: null,
      problem: `We know the signals of versions ${versions}, so its state may show as unknown.`,
    };
  } catch (error) {
    return { ...health, state: null, problem: errorMessage(error) };
  }
}

function healthText({ path, version, state, delivery, reading, problem }: AgentHealth): string {
  const place = path && `${version ?? 'unknown version'} at ${path}`;
  const terminal = state
    ? `state from ${state}, messages through ${delivery ?? 'the chat view only'}`
    : 'state and messages in the chat view only';
  // A whole PATH is in the JSON, and in the error of a launch.
  return [place, problem?.replace(/ Looked in:\n.*\n[^]*/, '') ?? `${terminal}; read from ${reading}`]
    .filter(Boolean)
    .join('\n');
}

export const doctor = velaCommand({
  name: 'vela doctor',
  summary: 'Check the server, the store and each agent.',
  parameters: {},
  examples: ['vela doctor', 'vela doctor --json'],

  async run(_input, { host, request }) {
    const { paths, store, sessions, conversations } = host;
    const env = inheritable(request.env);
    const curl = findProgram('curl', env);
    return {
      server: { ...host.info, socket: paths.serverSocket, windows: host.windows.all.length },
      dataFolder: paths.home,
      log: paths.log,
      store: { format: store.version, bytes: statSync(paths.store).size, conversations: conversations.all().length },
      sessions: { total: sessions.all().length, live: sessions.live().length },
      client: curl && process.platform !== 'win32' ? 'curl' : 'node',
      agents: await Promise.all(
        agentNames(host.settings.current).map((name) => examine(driverNamed(name, host.settings.current), host, env)),
      ),
    };
  },

  text({ server, dataFolder, log, store, sessions, client, agents }, _input, style) {
    const line = (label: string, text: string): string =>
      `${style('bold', label.padEnd(14))} ${plainText(text).replaceAll('\n', `\n${' '.repeat(15)}`)}`;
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
      ...agents.map((each) => line(each.title, healthText(each))),
    ].join('\n');
  },
});
