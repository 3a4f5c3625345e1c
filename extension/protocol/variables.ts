import { join } from 'node:path';
import type { Environment } from '../platform/environment';
import type { Paths } from '../platform/paths';

export const READING_TOOLS = ['stat', 'refer', 'search', 'kb', 'bash_output'];
/** Hosted agents need no approval to read, or for a workflow's steps, which the server takes only from its roles. */
export const APPROVED_COMMANDS = ['vstat', 'vrefer', 'vsearch', 'vkb', 'vflow', 'vtell --report'];
export const APPROVED_TOOLS = [...READING_TOOLS, 'flow'];

/** Skills that only a person may call. */
export const USER_ONLY_SKILLS = ['vspawn', 'vspawn-tree', 'vopen', 'vkb'];

/** What any shell needs to reach the server. */
export const serverVariables = (paths: Paths): Environment => ({ VELA_HOME: paths.home, VELA_IPC: paths.serverSocket });

/** An integrated terminal has no session until its first command; this says that it may have one. */
export const terminalVariables = (paths: Paths): Environment => ({ ...serverVariables(paths), VELA_TERMINAL: '1' });

export const isInsideSession = (env: NodeJS.ProcessEnv): boolean => Boolean(env.VELA_SESSION || env.VELA_TERMINAL);

/** Every process of one launch inherits this. */
export const launchMark = (launchId: string): string => `VELA_LAUNCH=${launchId}`;

export const survivorsText = (pids: number[]): string => `pid ${pids.join(', ')} survived TERM and KILL`;

export const shellQuote = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;

export const pathKeeper = (paths: Paths): string => join(paths.runtimes, 'keep-path.sh');

export const hookProgram = ({ runtimes, system }: Paths): string =>
  join(runtimes, system === 'win32' ? 'hook.cmd' : 'hook');

export function hookCommand(paths: Paths): string {
  // With `exec` the hook's parent is the agent itself, which is how the runner tells it from a nested one.
  if (paths.system !== 'win32') return `exec ${shellQuote(hookProgram(paths))}`;
  // Agents run it in PowerShell or Git Bash. Both know the dot, and to PowerShell a quoted path alone is only text.
  const path = hookProgram(paths).replaceAll('\\', '/');
  return /['‘’]/.test(path) ? `. "${path}"` : `. '${path}'`;
}

/** Holds the id of a request that a shim has begun, for the client to finish. */
export const REQUEST_VARIABLE = 'VELA_REQUEST';

/** For showing a command: quoted only where a shell needs it. */
export const shownArgument = (word: string): string =>
  /^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : shellQuote(word);
