import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../platform/failures';
import { asObject, asObjects, asString, asStrings } from '../../platform/json';
import { isLocked } from '../../platform/processes';
import { notInChat, unsupportedChoice } from '../../protocol/errors';
import { optional, type Driver, type Failure } from '../agent';
import { checkAmong } from '../choices';
import { hasOption, usageOf } from '../find';
import { hookConversation, hookEvent, hookText, NOTE_EVENTS } from '../hooks';
import { firstRecord, recordsOf } from '../jsonLines';
import { codex } from './agent';
import { appServerArguments, askAppServer, configOptions } from './appServer';
import { CodexChat } from './chat';
import { SANDBOX_MODES } from './chatSettings';
import { config, grantArguments, setting, toml, TOOLLESS_SETTINGS } from './options';
import { canRelay, prepareTerminal } from './terminal';

const FAILURE_SEARCH_BYTES = 64 * 1024;

/** `/btw` and subagents are threads of their own, which fire the same hooks. */
async function isSideThread(transcript: string | null): Promise<boolean> {
  const meta = transcript === null ? undefined : await firstRecord(transcript).catch(ifMissing(undefined));
  return transcript === null || (asObject(meta?.payload).thread_source ?? 'user') !== 'user';
}

/** One that is passed over might have been what narrows the agent's permissions. */
function checkChatArguments(args: string[]): void {
  const [other] = args.filter((arg) => !configOptions(args).includes(arg));
  if (other !== undefined) throw notInChat(codex.title, other);
}

export const codexDriver: Driver = {
  ...codex,
  program: 'codex',
  readsSharedSkills: true,
  install: 'npm install -g @openai/codex',
  versions: '>=0.166.0',
  canFork: true,

  async check(choices, view) {
    if (view === 'chat') checkChatArguments(choices.args);
    const { model, effort, permissionMode } = choices;
    checkAmong(codex, 'permission mode', permissionMode, SANDBOX_MODES);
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
    checkAmong(codex, 'effort', effort, efforts);
  },

  prepare: prepareTerminal,

  async prepareChat(launch, grants) {
    checkChatArguments(launch.args);
    const args = [
      ...appServerArguments(launch.args),
      ...(await grantArguments(launch, grants, NOTE_EVENTS)).granted,
      ...setting('model', launch.model),
      ...setting('model_reasoning_effort', launch.effort),
      ...setting('sandbox_mode', launch.permissionMode),
    ];
    return { args, connect: (host) => new CodexChat(host, launch, grants) };
  },

  async isInteractive(choices, typed) {
    if (hasOption(typed, /^(-h|--help|-V|--version|--remote)$/)) return false;
    return /^Usage: codex (\[|resume|fork)/m.test(await usageOf(choices, typed));
  },

  hearsLateCommands: false,
  // Its own interface can change the sandbox at any time, and does not tell us.
  isSandboxed: () => Promise.resolve(true),

  routes: ({ args }) => ({
    state: 'its program status reports',
    delivery: canRelay(args) ? 'its app-server' : '"codex queue", which takes seconds and cannot steer',
  }),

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
        ...['exec', '--ephemeral', '--skip-git-repo-check', '--sandbox', 'read-only', '--color', 'never'],
        ...Object.entries({
          ...TOOLLESS_SETTINGS,
          project_doc_max_bytes: 0,
          developer_instructions: instructions,
        }).flatMap(([key, value]) => config(key, toml(value))),
        ...config('mcp_servers', `{${servers.join(',')}}`),
        ...optional('--model', model),
        ...setting('model_reasoning_effort', effort),
        '-',
      ],
    };
  },

  async readHook(payload) {
    const conversation = hookConversation(payload);
    const event = hookEvent(payload);
    if (!conversation || !event || (await isSideThread(conversation.path))) return undefined;
    return { event, conversation, turn: asString(payload.turn_id), text: hookText(payload) };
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
