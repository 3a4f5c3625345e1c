import { execFile } from 'node:child_process';
import { createReadStream } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import readCmdShim from 'read-cmd-shim';
import shebangCommand from 'shebang-command';
import untildify from 'untildify';
import type { Environment } from '../platform/environment';
import { findProgram, placesOf } from '../platform/programs';
import { agentIsBatchFile, agentLacksInterpreter, agentMissing } from '../protocol/errors';
import type { Launch } from '../protocol/runner';
import type { Driver } from './agent';

const QUESTION_TIMEOUT_MS = 15_000;
const SHEBANG_BYTES = 256;
const BATCH_FILE = /\.(cmd|bat)$/i;

/** Finds the agent as the user's shell would. A missing program is no spawn error under a pty, so this comes first. */
export async function findAgent(
  driver: Driver,
  configured: string | undefined,
  env: Environment,
): Promise<Launch['command']> {
  const wanted = untildify(configured || driver.program);
  const found = findProgram(wanted, env);
  if (!found) throw agentMissing(driver, placesOf(wanted, env));
  const target = await behindShim(driver, resolve(found));
  if (!BATCH_FILE.test(found) || /\.exe$/i.test(target)) return [target];
  // Windows reads no first line, so that is done here as the shim would have done it.
  const start = await text(createReadStream(target, { end: SHEBANG_BYTES }));
  const [name = 'node', ...options] = shebangCommand(start)?.trim().split(' ') ?? [];
  const interpreter = findProgram(resolve(dirname(found), name), env) ?? findProgram(name, env);
  if (!interpreter) throw agentLacksInterpreter(driver, name);
  return [await behindShim(driver, interpreter), ...options, target];
}

/** What a package manager's batch file would run. cmd.exe would cut a task at a newline, and run what follows an `&`. */
async function behindShim(driver: Driver, program: string): Promise<string> {
  if (!BATCH_FILE.test(program)) return program;
  const target = await readCmdShim(program.replace(/\.cmd$/i, '.cmd')).catch(() => undefined);
  if (!target || BATCH_FILE.test(target)) throw agentIsBatchFile(driver, program);
  return resolve(dirname(program), ...target.split('\\'));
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
