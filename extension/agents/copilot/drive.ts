import { randomUUID } from 'node:crypto';
import { copyFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import { asObject, asString, asStrings, parseJson } from '../../platform/json';
import type { Launch } from '../../protocol/runner';
import { acpChat } from '../acp/chat';
import { agentHome, optional, type Choices, type Driver, type Grants } from '../agent';
import { BRIDGE_ROUTES, openBridge } from '../bridge/route';
import { checkLevels } from '../choices';
import { readText } from '../sideFile';
import { copilot } from './agent';

const FLAGS = 'COPILOT_CLI_ENABLED_FEATURE_FLAGS';
const QUIRKS = { takesAsArguments: true, hasOwnMcp: true, failureText: /^Error: (\S[^]*)/ };
const DIALOGS = { permission_prompt: 'permission', elicitation_dialog: 'question' } as const;

const chosen = ({ model, effort }: Choices): string[] => [
  ...optional('--model', model),
  ...optional('--reasoning-effort', effort),
];

function argumentsFor(launch: Launch, { runtime, mcp, approvedCommands }: Grants): string[] {
  const server = mcp && { type: 'local', command: mcp.command, args: mcp.args, env: mcp.env, tools: ['*'] };
  // Its rules name a program, and cannot tell a report from any other message.
  const allowed = [
    ...approvedCommands.filter((each) => !each.includes(' ')).map((each) => `shell(${each}:*)`),
    ...(mcp?.approvedTools ?? []).map((each) => `vela(${each})`),
  ];
  return [
    ...[...launch.args, ...chosen(launch), '--plugin-dir', join(runtime, 'plugins', 'copilot')],
    ...allowed.map((rule) => `--allow-tool=${rule}`),
    ...optional('--additional-mcp-config', server ? JSON.stringify({ mcpServers: { vela: server } }) : null),
  ];
}

export const copilotDriver: Driver = {
  ...{ ...copilot, program: 'copilot', install: 'npm install -g @github/copilot', versions: '^1.0.102' },
  ...{ readsSharedSkills: true, canFork: false, hearsLateCommands: true, maxPromptBytes: 300_000 },
  routes: () => BRIDGE_ROUTES,
  isSandboxed: () => Promise.resolve(true),

  // Only GitHub knows which models an account has, so Copilot itself refuses one as it starts.
  check: (choices) =>
    Promise.resolve(
      checkLevels(
        copilot,
        choices,
        ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'],
        ['interactive', 'agent', 'plan', 'autopilot'],
      ),
    ),

  async trusts(folder, env) {
    const config = (await readText(join(agentHome(copilot, env), 'config.json'))).replace(/^\s*\/\/.*/gm, '');
    return asStrings(asObject(parseJson(config)).trustedFolders).includes(folder);
  },

  async prepare(launch, grants, { turns }) {
    const { env, ...bridge } = await openBridge(grants, turns, { takesNotes: false });
    const conversationId = launch.resume ?? randomUUID();
    return {
      ...{ ...bridge, conversationId },
      args: [
        ...argumentsFor(launch, grants),
        '--session-id',
        conversationId,
        ...optional('--mode', launch.permissionMode?.replace('agent', 'interactive') ?? null),
      ],
      // --experimental would load our extension too, but writes itself into the user's settings.
      env: {
        ...env,
        [FLAGS]: [launch.env[FLAGS], 'EXTENSIONS'].filter(Boolean).join(','),
        VELA_HOOK: grants.hookProgram,
      },
      // An extension that added to a turn would need the user's permission at each start, and a hook does not.
      onHook({ notification_type: type, message }, takeNotes) {
        const kind = Object.entries(DIALOGS).find(([each]) => each === type)?.[1];
        if (kind && turns.isWorking) turns.asks('hooked', kind, asString(message));
        const additionalContext = type === undefined && takeNotes();
        return additionalContext ? { additionalContext } : undefined;
      },
    };
  },

  prepareChat: (launch, grants) =>
    Promise.resolve(
      acpChat(
        [...argumentsFor(launch, grants), '--acp'],
        { ...launch, permissionMode: launch.permissionMode?.replace('interactive', 'agent') ?? null },
        grants,
        QUIRKS,
      ),
    ),

  // It has no way to keep no history, so it gets a home that holds only its sign-in and settings.
  async oneShot(_instructions, choices) {
    const scratch = join(choices.cwd, '.copilot');
    await mkdir(scratch);
    for (const file of ['config.json', 'settings.json'])
      await copyFile(join(agentHome(copilot, choices.env), file), join(scratch, file)).catch(ifMissing(undefined));
    return {
      args: [
        '--silent',
        '--available-tools',
        'none',
        '--no-custom-instructions',
        '--disable-builtin-mcps',
        '--no-remote-export',
        ...chosen(choices),
      ],
      env: { [copilot.home.variable]: scratch },
      needsInstructions: true,
    };
  },
};
