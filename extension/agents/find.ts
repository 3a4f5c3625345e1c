import { execFile } from 'node:child_process';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import readCmdShim from 'read-cmd-shim';
import untildify from 'untildify';
import type { Environment } from '../platform/environment';
import { findProgram, placesOf } from '../platform/programs';
import { agentMissing } from '../protocol/errors';
import type { Launch } from '../protocol/runner';
import type { Driver } from './agent';

const QUESTION_TIMEOUT_MS = 15_000;

/** Finds the agent as the user's shell would. A missing program is no spawn error under a pty, so this comes first. */
export async function findAgent(
  driver: Driver,
  configured: string | undefined,
  env: Environment,
): Promise<Launch['command']> {
  const wanted = untildify(configured || driver.program);
  const found = findProgram(wanted, env);
  if (!found) throw agentMissing(driver, placesOf(wanted, env));
  if (!/\.cmd$/i.test(found)) return [resolve(found)];
  // cmd.exe would cut a task at its first newline, so run what npm's shim would have run.
  const target = resolve(dirname(found), await readCmdShim(found.replace(/\.cmd$/i, '.cmd')));
  return /\.exe$/i.test(target) ? [target] : [findProgram('node', env) ?? 'node.exe', target];
}

/** What the agent prints for arguments such as `--help`. */
export async function askAgent(
  { command, cwd, env }: Pick<Launch, 'command' | 'cwd' | 'env'>,
  args: string[],
): Promise<string> {
  const [program, ...leading] = command;
  const options = { cwd, env, timeout: QUESTION_TIMEOUT_MS, windowsHide: true };
  const running = promisify(execFile)(program, [...leading, ...args], options);
  running.child.stdin?.end();
  return (await running).stdout;
}

const beforeOperands = (args: string[]): string[] => (args.includes('--') ? args.slice(0, args.indexOf('--')) : args);

export const hasOption = (args: string[], names: RegExp): boolean =>
  beforeOperands(args).some((arg) => names.test(arg.replace(/=[^]*/, '')));

/** The help for what these arguments would run, which tells a subcommand from a prompt. Empty if they are refused. */
export const usageOf = (agent: Pick<Launch, 'command' | 'cwd' | 'env'>, args: string[]): Promise<string> =>
  askAgent(agent, [...beforeOperands(args), '--help']).catch(() => '');
