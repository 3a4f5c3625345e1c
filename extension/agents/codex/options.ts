import { asObject, asObjects, asStrings, type JsonObject } from '../../platform/json';
import type { Launch } from '../../protocol/runner';
import type { Grants } from '../agent';
import { askAppServer } from './appServer';

/** A login profile or the user's environment policy would otherwise take these from the commands that Codex runs. */
const KEPT_VARIABLES = /^(PATH|VELA_(IPC|HOME|SESSION|PORT))$/i;

/** Longer than any wait of a tool. */
const MCP_TIMEOUT_S = 90_000;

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

/** A JSON string or array of strings is also a TOML one. */
export const toml = (value: unknown): string => JSON.stringify(value);
export const config = (key: string, value: string): string[] => ['-c', `${key}=${value}`];

export const setting = (key: string, value: string | null): string[] =>
  value === null ? [] : config(key, toml(value));

/** A few tools cannot be turned off, so these go with a read-only sandbox. MCP servers must be turned off by name. */
export const TOOLLESS_SETTINGS: JsonObject = {
  approval_policy: 'never',
  web_search: 'disabled',
  notify: [],
  'agents.enabled': false,
  'skills.include_instructions': false,
  ...Object.fromEntries(TOOL_FEATURES.map((feature) => [`features.${feature}`, false])),
};

function mcpArguments({ env }: Launch, { mcp }: Grants): string[] {
  if (!mcp) return [];
  const settings = {
    command: mcp.command,
    args: mcp.args,
    // Codex gives a server only a few variables, and a job needs the agent's.
    env_vars: Object.keys(env),
    tool_timeout_sec: MCP_TIMEOUT_S,
    default_tools_approval_mode: 'prompt',
    ...Object.fromEntries(Object.entries(mcp.env).map(([name, value]) => [`env.${name}`, value])),
    ...Object.fromEntries(mcp.approvedTools.map((tool) => [`tools.${tool}.approval_mode`, 'approve'])),
  };
  return Object.entries(settings).flatMap(([key, value]) => config(`mcp_servers.vela.${key}`, toml(value)));
}

/** Our hooks, trusted for this launch alone, the request folder beside the user's own writable roots, and our PATH. */
export async function grantArguments(
  launch: Launch,
  grants: Grants,
  hookEvents: string[],
): Promise<{ granted: string[]; configuration: JsonObject }> {
  const { hookCommand, requestFolder } = grants;
  const hook = `[{hooks=[{type="command",command=${toml(hookCommand)}}]}]`;
  const hooks = hookEvents.flatMap((event) => config(`hooks.${event}`, hook));
  const [listed, read] = await askAppServer(launch, hooks, [
    ['hooks/list', { cwds: [launch.cwd] }],
    ['config/read', { cwd: launch.cwd }],
  ]);
  const trusted = asObjects(listed?.data)
    .flatMap((entry) => asObjects(entry.hooks))
    .filter(({ source, command }) => source === 'sessionFlags' && command === hookCommand)
    .map(({ key, currentHash }) => `${toml(key)}={trusted_hash=${toml(currentHash)}}`);
  const configuration = asObject(read?.config);
  // This option replaces the user's list, and `--add-dir` makes the terminal UI exit in an untrusted folder.
  const roots = asStrings(asObject(configuration.sandbox_workspace_write).writable_roots);
  const kept = Object.entries(launch.env).filter(([name]) => KEPT_VARIABLES.test(name));
  // Codex restores PATH only once it has its snapshot of the shell, which an early command does not wait for.
  const userKeeper = launch.env.BASH_ENV ?? asObject(asObject(configuration.shell_environment_policy).set).BASH_ENV;
  if (!userKeeper && process.platform !== 'win32') kept.push(['BASH_ENV', grants.pathKeeper]);
  const granted = [
    ...hooks,
    ...config('hooks.state', `{${trusted.join(',')}}`),
    ...config('sandbox_workspace_write.writable_roots', toml([...roots, requestFolder])),
    ...mcpArguments(launch, grants),
    ...kept.flatMap(([name, value]) => setting(`shell_environment_policy.set.${name}`, value)),
  ];
  return { granted, configuration };
}
