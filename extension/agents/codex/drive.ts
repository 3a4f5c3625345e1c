import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import { asObject, asObjects, asString, asStrings } from '../../platform/json';
import { isLocked } from '../../platform/processes';
import { unsupportedChoice } from '../../protocol/errors';
import type { Launch } from '../../protocol/runner';
import { optional, type Driver, type Failure, type Grants } from '../agent';
import { askAgent } from '../find';
import { HOOK_EVENTS, hookConversation, hookEvent } from '../hooks';
import { firstRecord, recordsOf } from '../jsonLines';
import { codex } from './agent';
import { askAppServer } from './appServer';

const SANDBOX_MODES = ['read-only', 'workspace-write', 'danger-full-access'];
const FAILURE_SEARCH_BYTES = 64 * 1024;
/** A login profile or the user's environment policy would otherwise take these from the commands that Codex runs. */
const KEPT_VARIABLES = /^(PATH|VELA_(IPC|HOME|SESSION))$/i;

const TOOL_FEATURES = [
  'shell_tool',
  'unified_exec',
  'hooks',
  'apps',
  'plugins',
  'view_image',
  'image_generation',
  'goals',
  'sleep_tool',
  'multi_agent',
];
const ONE_SHOT_SETTINGS = {
  approval_policy: 'never',
  web_search: 'disabled',
  project_doc_max_bytes: 0,
  notify: [],
  'agents.enabled': false,
  'skills.include_instructions': false,
};

/** A JSON string or array of strings is also a TOML one. */
const toml = (value: unknown): string => JSON.stringify(value);
const config = (key: string, value: string): string[] => ['-c', `${key}=${value}`];

const effortArguments = (effort: string | null): string[] =>
  effort === null ? [] : config('model_reasoning_effort', toml(effort));

/** Our hooks, trusted for this launch alone, and the request folder beside the user's own writable roots. */
async function grantArguments(launch: Launch, { hookCommand, requestFolder }: Grants): Promise<string[]> {
  const hook = `[{hooks=[{type="command",command=${toml(hookCommand)}}]}]`;
  const hooks = Object.keys(HOOK_EVENTS).flatMap((event) => config(`hooks.${event}`, hook));
  const [listed, read] = await askAppServer(launch, hooks, [
    ['hooks/list', { cwds: [launch.cwd] }],
    ['config/read', { cwd: launch.cwd }],
  ]);
  const trusted = asObjects(listed?.data)
    .flatMap((entry) => asObjects(entry.hooks))
    .filter(({ source, command }) => source === 'sessionFlags' && command === hookCommand)
    .map(({ key, currentHash }) => `${toml(key)}={trusted_hash=${toml(currentHash)}}`);
  // This option replaces the user's list, and `--add-dir` makes the terminal UI exit in an untrusted folder.
  const roots = asStrings(asObject(asObject(read?.config).sandbox_workspace_write).writable_roots);
  return [
    ...hooks,
    ...config('hooks.state', `{${trusted.join(',')}}`),
    ...config('sandbox_workspace_write.writable_roots', toml([...roots, requestFolder])),
  ];
}

/** `/btw` and subagents are threads of their own, which fire the same hooks. */
async function isSideThread(transcript: string | null): Promise<boolean> {
  const meta = transcript === null ? undefined : await firstRecord(transcript).catch(ifMissing(undefined));
  return transcript === null || (asObject(meta?.payload).thread_source ?? 'user') !== 'user';
}

export const codexDriver: Driver = {
  ...codex,
  program: 'codex',
  install: 'npm install -g @openai/codex',
  reportsStateSince: '0.166.0',

  async check(choices) {
    const { model, effort, permissionMode } = choices;
    if (permissionMode !== null && !SANDBOX_MODES.includes(permissionMode))
      throw unsupportedChoice(codex.title, 'permission mode', permissionMode, SANDBOX_MODES);
    if (model === null && effort === null) return;
    const [listed, read] = await askAppServer(
      choices,
      [],
      [
        ['model/list', { includeHidden: true }],
        ['config/read', { cwd: choices.cwd }],
      ],
    );
    const settings = asObject(read?.config);
    const models = asObjects(listed?.data);
    const name = model ?? asString(settings.model);
    const chosen = models.find((each) => (name ? each.model === name : each.isDefault));
    // Another provider names models as it likes.
    const hasOwnProvider = (settings.model_provider ?? 'openai') !== 'openai' || Boolean(settings.openai_base_url);
    if (model !== null && !chosen && !hasOwnProvider)
      throw unsupportedChoice(codex.title, 'model', model, asStrings(models.map((each) => !each.hidden && each.model)));
    const offered = (chosen ? [chosen] : models).flatMap((each) => asObjects(each.supportedReasoningEfforts));
    const efforts = [...new Set(asStrings(offered.map((each) => each.reasoningEffort)))];
    if (effort !== null && !efforts.includes(effort)) throw unsupportedChoice(codex.title, 'effort', effort, efforts);
  },

  async prepare(launch, grants) {
    const [granted, help] = await Promise.all([grantArguments(launch, grants), askAgent(launch, ['--help'])]);
    const kept = Object.entries(launch.env).filter(([name]) => KEPT_VARIABLES.test(name));
    const args = [
      ...(launch.resume ? [launch.fork ? 'fork' : 'resume'] : []),
      ...launch.args,
      // The shared daemon would run this session's commands with another session's environment.
      ...(help.includes('--no-daemon') && !launch.args.includes('--no-daemon') ? ['--no-daemon'] : []),
      ...granted,
      ...kept.flatMap(([name, value]) => config(`shell_environment_policy.set.${name}`, toml(value))),
      ...optional('--model', launch.model),
      ...optional('--sandbox', launch.permissionMode),
      ...effortArguments(launch.effort),
      '--',
      ...[launch.resume, launch.task].filter((operand) => operand !== null),
    ];
    return { args, conversationId: launch.fork ? undefined : (launch.resume ?? undefined) };
  },

  // A thread's writer holds a lock on this file, and removes it when it lets go.
  isRunning: (home, conversationId) => isLocked(join(home, 'thread-writer-locks', `${conversationId}.lock`)),

  maxPromptBytes: 500_000,
  async oneShot(instructions, choices) {
    const { model, effort } = choices;
    // Options merge into the user's table of MCP servers, so each must be turned off by name.
    const [read] = await askAppServer(choices, [], [['config/read', { cwd: choices.cwd }]]);
    const servers = Object.keys(asObject(asObject(read?.config).mcp_servers)).map(
      (name) => `${toml(name)}={enabled=false}`,
    );
    return {
      args: [
        // A few tools cannot be turned off, hence read-only.
        ...['exec', '--ephemeral', '--skip-git-repo-check', '--sandbox', 'read-only', '--color', 'never'],
        ...Object.entries({ ...ONE_SHOT_SETTINGS, developer_instructions: instructions }).flatMap(([key, value]) =>
          config(key, toml(value)),
        ),
        ...TOOL_FEATURES.flatMap((feature) => config(`features.${feature}`, 'false')),
        ...config('mcp_servers', `{${servers.join(',')}}`),
        ...optional('--model', model),
        ...effortArguments(effort),
        '-',
      ],
    };
  },

  async readHook(payload) {
    const conversation = hookConversation(payload);
    const event = hookEvent(payload);
    return conversation && event && !(await isSideThread(conversation.path)) ? { event, conversation } : undefined;
  },

  // Codex fires no hook on an API error, so the rollout's record is our evidence.
  async readFailure(transcript) {
    let failure: Failure | undefined;
    const { size } = await stat(transcript);
    for await (const record of recordsOf(transcript, Math.max(0, size - FAILURE_SEARCH_BYTES))) {
      const { type, error } = asObject(record.payload);
      if (type === 'task_started') failure = undefined;
      if (type !== 'task_complete' || !error) continue;
      const { codex_error_info: kind, message } = asObject(error);
      failure = {
        reason: kind === 'usage_limit_exceeded' ? 'usage-limit' : 'api-error',
        detail: asString(message) ?? null,
      };
    }
    return failure;
  },
};
