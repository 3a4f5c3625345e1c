import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Environment } from '../../platform/environment';
import { asObject, asStrings, isObject, parseJson, type JsonObject } from '../../platform/json';
import { argumentTaken } from '../../protocol/errors';
import type { Launch } from '../../protocol/runner';
import { USER_ONLY_SKILLS } from '../../protocol/variables';
import { acpChat } from '../acp/chat';
import { optional, type Choices, type Driver, type Grants } from '../agent';
import { BRIDGE_ROUTES, openBridge } from '../bridge/route';
import { checkAmong, checkLevels, listed } from '../choices';
import { askAgent } from '../find';
import { opencode } from './agent';

const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
const MODES = ['build', 'plan'];
const CONFIG = 'OPENCODE_CONFIG_CONTENT';

const usersConfig = (env: Environment): JsonObject => asObject(parseJson(env[CONFIG] ?? '{}'));

/** Loads our plugin, and tells it what to add. */
function pluginEnvironment(
  { env, model, effort, permissionMode, resume, fork }: Launch,
  { runtime, mcp }: Grants,
): Environment {
  const own = usersConfig(env);
  const [, providerID, modelID] = /^([^/]*)\/(.*)$/.exec(model ?? '') ?? [];
  const plugin = [...asStrings(own.plugin), pathToFileURL(join(runtime, 'bridges', 'opencode.mjs')).href];
  return {
    [CONFIG]: JSON.stringify({ ...own, plugin }),
    VELA_OPENCODE: JSON.stringify({
      ...{
        resume,
        fork,
        skills: join(runtime, 'skills'),
        userOnly: USER_ONLY_SKILLS,
        approvedTools: mcp?.approvedTools,
      },
      mcp: mcp && { type: 'local', command: [mcp.command, ...mcp.args], environment: mcp.env },
      choices: {
        model: model ? { providerID, modelID } : undefined,
        variant: effort ?? undefined,
        agent: permissionMode ?? undefined,
      },
    }),
  };
}

export const opencodeDriver: Driver = {
  ...{ ...opencode, program: 'opencode', install: 'npm install -g opencode-ai', versions: '^1.19.5' },
  ...{ readsSharedSkills: true, canFork: true, hearsLateCommands: true, maxPromptBytes: 300_000 },
  routes: () => BRIDGE_ROUTES,
  isSandboxed: () => Promise.resolve(false),

  async check(choices: Choices) {
    if (choices.args.includes('--pure')) throw argumentTaken(opencode.title, 'plugin, which --pure would keep out,');
    if (!isObject(parseJson(choices.env[CONFIG] ?? '{}')))
      throw new Error(`${CONFIG} is not plain JSON, so Vela cannot add to it`);
    // Its modes are its agents, of which a user may add more.
    const modes = MODES.includes(choices.permissionMode ?? 'build')
      ? MODES
      : listed(await askAgent(choices, ['agent', 'list']), /^(\S.*) \((?:primary|all)\)$/);
    checkLevels(opencode, choices, EFFORTS, modes);
    if (choices.model !== null)
      checkAmong(opencode, 'model', choices.model, listed(await askAgent(choices, ['models']), /^(\S+\/\S+)$/));
  },

  async prepare(launch, grants, { turns }) {
    const { resume, fork, model, permissionMode } = launch;
    const { env, ...bridge } = await openBridge(grants, turns);
    return {
      ...bridge,
      args: [
        ...launch.args,
        ...optional('--session', resume),
        ...(fork ? ['--fork'] : []),
        ...optional('--model', model),
        ...optional('--agent', permissionMode),
      ],
      env: { ...env, ...pluginEnvironment(launch, grants) },
      conversationId: fork ? undefined : (resume ?? undefined),
    };
  },

  prepareChat: (launch, grants) =>
    Promise.resolve({
      ...acpChat(['acp', ...launch.args], launch, grants, { steer: 'second prompt', hasOwnMcp: true }),
      env: pluginEnvironment(launch, grants),
    }),

  oneShot(instructions, { env, model, effort }) {
    const reader = { mode: 'primary', prompt: instructions, permission: { '*': 'deny' } };
    return Promise.resolve({
      args: [
        'run',
        '--pure',
        '--agent',
        'vask',
        '--title',
        'vask',
        ...optional('--model', model),
        ...optional('--variant', effort),
      ],
      env: {
        OPENCODE_DB: ':memory:',
        [CONFIG]: JSON.stringify({ ...usersConfig(env), share: 'disabled', agent: { vask: reader } }),
      },
    });
  },
};
