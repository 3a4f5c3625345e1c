import { dirname } from 'node:path';
import { drivers } from '../agents';
import { agentHome, type Agent } from '../agents/agent';
import { searchPath, withSearchPath, type Environment } from '../platform/environment';
import { Paths } from '../platform/paths';
import { serverVariables } from '../protocol/variables';
import type { SessionRecord } from './sessions';

const OURS =
  /^(VELA_(HOME|IPC|SESSION|TOKEN|TERMINAL|LAUNCH|HOOKS|JOB|JOB_SESSION|PORT|SOURCE|BRIDGE|AGENT|OPENCODE|HOOK|NODE|PROBE|PROGRAM|PAGE)|MSYS2_ARG_CONV_EXCL|ELECTRON_\w+)$/;
/** An agent's terminal is the runner, not the one that asked. Git's credential helper still works from there. */
const OF_THE_TERMINAL =
  /^(VSCODE_(?!GIT_)|TERM_PROGRAM|TERM_SESSION|TERMINAL_EMULATOR|LC_TERMINAL|TMUX|ZELLIJ|KITTY_|WEZTERM_|ITERM_|GHOSTTY_|KONSOLE_|WT_|VTE_|(STY|COLUMNS|LINES|OLDPWD)$)/;

const without = (env: Environment, isDropped: (name: string) => boolean): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !isDropped(name)));

/** The requester's environment, less what says that it is some other session, agent or editor. */
export function inheritable(env: Environment): Environment {
  const kept = without(env, (name) => OURS.test(name) || drivers.some(({ marks }) => marks?.test(name)));
  // Our stand-ins for typed agents must never be taken for the agents themselves.
  const standIns = env.VELA_HOME && new Paths(env.VELA_HOME).standIns;
  const folders = searchPath(env);
  return standIns && folders.includes(standIns)
    ? withSearchPath(
        kept,
        folders.filter((each) => each !== standIns),
      )
    : kept;
}

export function shellEnvironment(paths: Paths, { id, token }: SessionRecord, requester: Environment): Environment {
  const env = { ...inheritable(requester), ...serverVariables(paths), VELA_SESSION: id, VELA_TOKEN: token };
  return withSearchPath(env, [paths.bin, ...searchPath(env)]);
}

export function agentEnvironment(
  paths: Paths,
  session: SessionRecord,
  launchId: string,
  requester: Environment,
): Environment {
  return {
    ...without(shellEnvironment(paths, session, requester), (name) => OF_THE_TERMINAL.test(name)),
    ...(requester.SSH_AUTH_SOCK && process.platform !== 'win32' && { SSH_AUTH_SOCK: paths.sshAgentLink(launchId) }),
    COLORTERM: 'truecolor',
    VELA_LAUNCH: launchId,
    VELA_HOOKS: paths.hookSocket(launchId),
  };
}

/** Points the agent at the folder in which its conversation lives. Naming the default is not the same as no variable. */
export function withAgentHome(agent: Agent, env: Environment, home: string | null): Environment {
  if (home === null || agentHome(agent, env) === home) return env;
  const unset = without(env, (name) => name === agent.home.variable);
  return agentHome(agent, unset) === home
    ? unset
    : { ...env, [agent.home.variable]: agent.home.within ? dirname(home) : home };
}
