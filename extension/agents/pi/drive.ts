import { join } from 'node:path';
import { asObject, asObjects, parseJson } from '../../platform/json';
import type { Launch } from '../../protocol/runner';
import { optional, type Agent, type Choices, type Driver, type Grants } from '../agent';
import { BRIDGE_ROUTES, openBridge } from '../bridge/route';
import { checkAmong, checkLevels, listed } from '../choices';
import { askAgent } from '../find';
import { omp, pi } from './agent';
import { EFFORTS, PiChat } from './chat';

/** Where OMP, which began as a fork of Pi, differs from it. */
interface Dialect extends Pick<Driver, 'program' | 'install' | 'versions'> {
  approvalModes: string[];
  rpcMode: string;
  resumeFlag: string;
  skills(runtime: string): string[];
  /** Beside having no tools and no session. */
  bare: string[];
  models(choices: Choices): Promise<string[]>;
}

const chosen = ({ model, effort }: Choices): string[] => [
  ...optional('--model', model),
  ...optional('--thinking', effort),
];

function driverFor(agent: Agent, dialect: Dialect): Driver {
  const { name } = agent;
  const { program, install, versions } = dialect;
  const argumentsFor = (launch: Launch, { runtime }: Grants): string[] => [
    ...[...launch.args, ...dialect.skills(runtime), ...chosen(launch)],
    ...optional('--approval-mode', launch.permissionMode),
    ...optional(launch.fork ? '--fork' : dialect.resumeFlag, launch.resume),
  ];
  return {
    ...{ ...agent, program, install, versions },
    ...{ readsSharedSkills: true, canFork: true, hearsLateCommands: true, maxPromptBytes: 300_000 },
    routes: () => BRIDGE_ROUTES,
    isSandboxed: () => Promise.resolve(false),

    async check(choices) {
      checkLevels(agent, choices, EFFORTS, dialect.approvalModes);
      if (choices.model === null) return;
      // Either would take a name that it does not have for a search, or for a custom model.
      const models = await dialect.models(choices);
      if (!models.some((each) => each.endsWith(`/${choices.model}`))) checkAmong(agent, 'model', choices.model, models);
    },

    async prepare(launch, grants, { turns }) {
      const { env, ...bridge } = await openBridge(grants, turns);
      const args = [...argumentsFor(launch, grants), '-e', join(grants.runtime, 'bridges', 'pi.mjs')];
      return { ...bridge, args, env: { ...env, VELA_AGENT: name } };
    },

    prepareChat: (launch, grants) =>
      Promise.resolve({
        args: [...argumentsFor(launch, grants), '--mode', dialect.rpcMode],
        connect: (host) => new PiChat(host, name === 'omp'),
      }),

    oneShot: (instructions, choices) =>
      Promise.resolve({
        args: [
          '--print',
          '--no-session',
          '--no-tools',
          '--no-extensions',
          '--no-skills',
          ...dialect.bare,
          '--system-prompt',
          instructions,
          ...chosen(choices),
        ],
      }),
  };
}

export const piDriver = driverFor(pi, {
  ...{ program: 'pi', install: 'npm install -g @earendil-works/pi-coding-agent', versions: '^1.11.0' },
  ...{ approvalModes: [], rpcMode: 'rpc', resumeFlag: '--session', bare: ['--no-context-files'] },
  skills: (runtime) => ['--skill', join(runtime, 'skills')],
  models: async (choices) => listed(await askAgent(choices, ['--list-models']), /^(?!provider\s)(\S+) +(\S+) /),
});

export const ompDriver = driverFor(omp, {
  ...{ program: 'omp', install: 'bun install -g @oh-my-pi/pi-coding-agent', versions: '^18.2.3' },
  ...{
    approvalModes: ['always-ask', 'write', 'yolo'],
    rpcMode: 'rpc-ui',
    resumeFlag: '--resume',
    bare: ['--no-rules', '--no-title'],
  },
  skills: (runtime) => ['--plugin-dir', join(runtime, 'plugins', 'claude')],
  models: async (choices) =>
    asObjects(asObject(parseJson(await askAgent(choices, ['models', '--json']))).models).map(
      ({ provider, id }) => `${String(provider)}/${String(id)}`,
    ),
});
