import { randomUUID } from 'node:crypto';
import { join, sep } from 'node:path';
import { asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import type { System } from '../../platform/system';
import { argumentTaken, unsupportedChoice } from '../../protocol/errors';
import type { Launch } from '../../protocol/runner';
import { agentHome, optional, userHome, type Choices, type Driver, type Grants } from '../agent';
import { checkLevels } from '../choices';
import { hasOption, usageOf } from '../find';
import { HOOK_EVENTS, hookConversation, hookEvent, hookText, NOTE_EVENTS } from '../hooks';
import { readObject } from '../sideFile';
import { claude } from './agent';
import { ClaudeChat } from './chat';
import { failureKind } from './failures';
import { Inbox } from './inbox';
import { runningEntry } from './running';

const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];
/** Hooks report `manual` as `default`, and the flag takes either. */
const PERMISSION_MODES = ['manual', 'default', 'plan', 'acceptEdits', 'auto', 'dontAsk', 'bypassPermissions'];
const MODEL_ALIASES = ['default', 'best', 'fable', 'opus', 'opusplan', 'sonnet', 'haiku'];
const OTHER_PROVIDER = /^(ANTHROPIC_BASE_URL|ANTHROPIC_CUSTOM_MODEL_OPTION|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY))$/;
/** Options with which it is not interactive, runs elsewhere, or would not take our hooks. */
const NOT_HOSTED =
  /^(-[a-z]*[phv][a-z]*|--(print|help|version|settings|bare|safe-mode|bg|background|cloud|desktop|tmux|init-only))$/;
const MANAGED_FOLDERS: Partial<Record<System, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: String.raw`C:\Program Files\ClaudeCode`,
};
const MANAGED_SETTINGS = join(MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code', 'managed-settings.json');
const STREAMING = [
  ...['--print', '--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'],
  ...['--include-partial-messages', '--permission-prompt-tool', 'stdio'],
];

function readSettings({ env, cwd }: Choices): Promise<JsonObject[]> {
  const files = [agentHome(claude, env), join(cwd, '.claude')].flatMap((folder) =>
    ['settings.json', 'settings.local.json'].map((name) => join(folder, name)),
  );
  return Promise.all([...files, MANAGED_SETTINGS].map(readObject));
}

/** A gateway or cloud provider names models as it likes, so only Anthropic's own names can be checked. */
async function usesOtherProvider(choices: Choices): Promise<boolean> {
  const environments = [choices.env, ...(await readSettings(choices)).map((settings) => asObject(settings.env))];
  return environments.some((each) => Object.entries(each).some(([name, value]) => value && OTHER_PROVIDER.test(name)));
}

function settingsFor({ hookCommand, requestFolder, approvedCommands, mcp }: Grants, hookEvents: string[]): string {
  const hook = [{ hooks: [{ type: 'command', command: hookCommand }] }];
  return JSON.stringify({
    hooks: Object.fromEntries(hookEvents.map((event) => [event, hook])),
    permissions: {
      allow: [
        ...approvedCommands.map((command) => `Bash(${command}:*)`),
        ...(mcp?.approvedTools ?? []).map((tool) => `mcp__vela__${tool}`),
      ],
    },
    sandbox: { filesystem: { allowWrite: [requestFolder] } },
  });
}

function launchArguments(
  launch: Launch,
  grants: Grants,
  hookEvents: string[],
): { args: string[]; conversationId?: string } {
  // What was typed may choose a conversation, and the first hook says which.
  const newId = launch.typed || (launch.resume && !launch.fork) ? null : randomUUID();
  const args = [
    ...launch.args,
    ...optional(
      '--mcp-config',
      grants.mcp ? JSON.stringify({ mcpServers: { vela: { ...grants.mcp, approvedTools: undefined } } }) : null,
    ),
    ...['--plugin-dir', join(grants.runtime, 'plugins', 'claude')],
    ...['--settings', settingsFor(grants, hookEvents)],
    ...optional('--resume', launch.resume),
    ...(launch.fork ? ['--fork-session'] : []),
    ...optional('--session-id', newId),
    ...optional('--model', launch.model),
    ...optional('--effort', launch.effort),
    ...optional('--permission-mode', launch.permissionMode),
  ];
  return { args, conversationId: newId ?? launch.resume ?? undefined };
}

const isMainCommand = async (choices: Choices, args: string[]): Promise<boolean> =>
  (await usageOf(choices, args)).startsWith('Usage: claude [');

/** Claude Code takes a task such as "doctor" or "update" for a subcommand, even after `--`. A newline makes it text. */
const taskArgument = async (launch: Launch, task: string): Promise<string> =>
  !/^[a-z][a-z-]*$/.test(task) || (await isMainCommand(launch, ['--settings', '{}', task])) ? task : `${task}\n`;

export const claudeDriver: Driver = {
  ...claude,
  program: 'claude',
  readsSharedSkills: false,
  install: 'npm install -g @anthropic-ai/claude-code',
  versions: '>=2.1.295',
  canFork: true,

  async check(choices) {
    const { model, args } = choices;
    if (args.some((arg) => /^--settings(=|$)/.test(arg))) throw argumentTaken(claude.title, '--settings');
    checkLevels(claude, choices, EFFORTS, PERMISSION_MODES);
    if (model === null || model.startsWith('claude-') || MODEL_ALIASES.includes(model.replace(/\[1m\]$/, ''))) return;
    if (!(await usesOtherProvider(choices)))
      throw unsupportedChoice(claude.title, 'model', model, [...MODEL_ALIASES, 'a full name that begins "claude-"']);
  },

  async prepare(launch, grants) {
    const { args, conversationId } = launchArguments(launch, grants, [...Object.keys(HOOK_EVENTS), 'StopFailure']);
    const task = launch.task === null ? [] : ['--', await taskArgument(launch, launch.task)];
    return {
      args: [...args, ...(launch.typed ?? task)],
      conversationId,
      route: new Inbox(agentHome(claude, launch.env)),
    };
  },

  prepareChat: (launch, grants) =>
    Promise.resolve({
      // The first hook names the transcript.
      args: [...launchArguments(launch, grants, ['SessionStart', ...NOTE_EVENTS]).args, ...STREAMING],
      connect: (host) => new ClaudeChat(host, launch),
    }),

  async trusts(folder, env) {
    const { projects } = await readObject(join(env[claude.home.variable] || userHome(env), '.claude.json'));
    return asObject(asObject(projects)[folder.replaceAll(sep, '/')]).hasTrustDialogAccepted === true;
  },

  isInteractive: async (choices, typed) =>
    !hasOption(typed, NOT_HOSTED) && (typed.length === 0 || isMainCommand(choices, typed)),

  hearsLateCommands: true,
  isSandboxed: async (choices) =>
    (await readSettings(choices)).some(({ sandbox }) => asObject(sandbox).enabled === true),

  routes: () => ({ state: 'its program status reports', delivery: 'its inbox socket' }),

  isRunning: async (home, conversationId) => (await runningEntry(home, conversationId)) !== undefined,

  maxPromptBytes: 350_000,
  oneShot: (instructions, { model, effort }) =>
    Promise.resolve({
      args: [
        // Not --bare, which ignores a subscription's sign-in.
        ...['--print', '--safe-mode', '--tools', '', '--strict-mcp-config', '--no-session-persistence'],
        ...['--system-prompt', instructions],
        ...optional('--model', model),
        ...optional('--effort', effort),
      ],
      // Or else an "@path" in the conversation would pull that file in.
      env: { CLAUDE_CODE_DISABLE_ATTACHMENTS: '1' },
    }),

  readHook(payload) {
    const conversation = hookConversation(payload);
    const left = asObjects(payload.background_tasks);
    const common = {
      conversation,
      permissionMode: asString(payload.permission_mode),
      turn: asString(payload.prompt_id),
      text: hookText(payload),
      leavesWork: payload.background_tasks ? left.length + asObjects(payload.session_crons).length > 0 : undefined,
    };
    const event = hookEvent(payload);
    if (!conversation) return Promise.resolve(undefined);
    // A subagent in the background is work that ends; a command there may be a server that never does.
    if (event === 'finished' && left.length > 0 && left.every(({ type }) => type === 'shell'))
      return Promise.resolve({ ...common, event: 'finished-leaving-commands' });
    if (payload.hook_event_name !== 'StopFailure') return Promise.resolve(event && { ...common, event });
    const failure = { reason: failureKind(payload.error), detail: common.text ?? null };
    return Promise.resolve({ ...common, event: 'failed', failure });
  },
};
