import { randomUUID } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import { asObject, asObjects, asString } from '../../platform/json';
import { processLookup } from '../../platform/processes';
import { argumentTaken, unsupportedChoice } from '../../protocol/errors';
import type { Launch } from '../../protocol/runner';
import { agentHome, optional, type Choices, type Driver, type Grants } from '../agent';
import { askAgent } from '../find';
import { HOOK_EVENTS, hookConversation, hookEvent } from '../hooks';
import { readObject } from '../sideFile';
import { claude } from './agent';

const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];
/** Hooks report `manual` as `default`, and the flag takes either. */
const PERMISSION_MODES = ['manual', 'default', 'plan', 'acceptEdits', 'auto', 'dontAsk', 'bypassPermissions'];
const MODEL_ALIASES = ['default', 'best', 'fable', 'opus', 'opusplan', 'sonnet', 'haiku'];
const OTHER_PROVIDER = /^(ANTHROPIC_BASE_URL|ANTHROPIC_CUSTOM_MODEL_OPTION|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY))$/;

/** A gateway or cloud provider names models as it likes, so only Anthropic's own names can be checked. */
async function usesOtherProvider({ env, cwd }: Choices): Promise<boolean> {
  const files = [agentHome(claude, env), join(cwd, '.claude')].flatMap((folder) =>
    ['settings.json', 'settings.local.json'].map((name) => join(folder, name)),
  );
  const environments = [env, ...(await Promise.all(files.map(readObject))).map((settings) => asObject(settings.env))];
  return environments.some((each) => Object.entries(each).some(([name, value]) => value && OTHER_PROVIDER.test(name)));
}

function settingsFor({ hookCommand, requestFolder, readingCommands }: Grants): string {
  const hook = [{ hooks: [{ type: 'command', command: hookCommand }] }];
  return JSON.stringify({
    hooks: Object.fromEntries([...Object.keys(HOOK_EVENTS), 'StopFailure'].map((event) => [event, hook])),
    permissions: { allow: readingCommands.map((command) => `Bash(${command}:*)`) },
    sandbox: { filesystem: { allowWrite: [requestFolder] } },
  });
}

/** Claude Code takes a task such as "doctor" or "update" for a subcommand, even after `--`. A newline makes it text. */
async function taskArgument(launch: Launch, task: string): Promise<string> {
  if (!/^[a-z][a-z-]*$/.test(task)) return task;
  const help = await askAgent(launch, ['--settings', '{}', task, '--help']).catch(() => '');
  return help.startsWith('Usage: claude [') ? task : `${task}\n`;
}

export const claudeDriver: Driver = {
  ...claude,
  program: 'claude',
  install: 'npm install -g @anthropic-ai/claude-code',
  reportsStateSince: '2.1.295',

  async check(choices) {
    const { model, effort, permissionMode, args } = choices;
    if (args.some((arg) => /^--settings(=|$)/.test(arg))) throw argumentTaken(claude.title, '--settings');
    if (effort !== null && !EFFORTS.includes(effort)) throw unsupportedChoice(claude.title, 'effort', effort, EFFORTS);
    if (permissionMode !== null && !PERMISSION_MODES.includes(permissionMode))
      throw unsupportedChoice(claude.title, 'permission mode', permissionMode, PERMISSION_MODES);
    if (model === null || model.startsWith('claude-') || MODEL_ALIASES.includes(model.replace(/\[1m\]$/, ''))) return;
    if (!(await usesOtherProvider(choices)))
      throw unsupportedChoice(claude.title, 'model', model, [...MODEL_ALIASES, 'a full name that begins "claude-"']);
  },

  async prepare(launch, grants) {
    const conversationId = (launch.fork ? null : launch.resume) ?? randomUUID();
    const args = [
      ...launch.args,
      ...['--settings', settingsFor(grants)],
      ...optional('--resume', launch.resume),
      ...(launch.fork ? ['--fork-session'] : []),
      ...(conversationId === launch.resume ? [] : ['--session-id', conversationId]),
      ...optional('--model', launch.model),
      ...optional('--effort', launch.effort),
      ...optional('--permission-mode', launch.permissionMode),
      ...(launch.task === null ? [] : ['--', await taskArgument(launch, launch.task)]),
    ];
    return { args, conversationId };
  },

  // Each running Claude Code keeps a file that names its conversation; one that was killed leaves it behind.
  async isRunning(home, conversationId) {
    const folder = join(home, 'sessions');
    const names = (await readdir(folder).catch(ifMissing([]))).filter((name) => /^\d+\.json$/.test(name));
    const [entries, lookUp] = await Promise.all([
      Promise.all(names.map((name) => readObject(join(folder, name)))),
      processLookup(),
    ]);
    return entries.some(({ sessionId, pid, procStart }) => {
      const started = sessionId === conversationId && typeof pid === 'number' ? lookUp(pid)?.started : undefined;
      return started !== undefined && (process.platform !== 'linux' || started === (procStart ?? started));
    });
  },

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
    const common = { conversation, permissionMode: asString(payload.permission_mode) };
    const event = hookEvent(payload);
    if (!conversation) return Promise.resolve(undefined);
    // A subagent in the background is work that ends; a command there may be a server that never does.
    const left = asObjects(payload.background_tasks);
    if (event === 'finished' && left.length > 0 && left.every(({ type }) => type === 'shell'))
      return Promise.resolve({ ...common, event: 'finished-leaving-commands' });
    if (payload.hook_event_name !== 'StopFailure') return Promise.resolve(event && { ...common, event });
    const reason = payload.error === 'rate_limit' || payload.error === 'billing_error' ? 'usage-limit' : 'api-error';
    const detail = asString(payload.last_assistant_message) ?? null;
    return Promise.resolve({ ...common, event: 'failed', failure: { reason, detail } });
  },
};
