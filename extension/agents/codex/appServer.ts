import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { join } from 'node:path';
import { asObject, asString, parseJson, type JsonObject } from '../../platform/json';
import { keepTail, readLines } from '../../platform/lines';
import { VERSION } from '../../protocol/version';
import type { Choices, Grants } from '../agent';
import { Calls } from '../chat';

const TIMEOUT_MS = 30_000;

/** The user's own arguments that change what the configuration says. `app-server` takes no others. */
export const configOptions = (args: string[]): string[] =>
  args.filter(
    (arg, index) =>
      /^(-c|--(config|enable|disable)\b)/.test(arg) || /^(-c|--(config|enable|disable))$/.test(args[index - 1] ?? ''),
  );

export const appServerArguments = (args: string[]): string[] => ['app-server', ...configOptions(args)];

export function spawnAppServer(
  { command: [program, ...leading], args, cwd, env }: Choices,
  extraArgs: string[],
  timeout?: number,
): ChildProcessWithoutNullStreams {
  const all = [...leading, ...appServerArguments(args), ...extraArgs];
  const child = spawn(program, all, { cwd, env, timeout, windowsHide: true });
  child.stdin.on('error', () => undefined); // `close` reports the cause
  return child;
}

/** Our requests to an app-server. */
export class Rpc {
  readonly calls = new Calls();

  constructor(private readonly write: (message: JsonObject) => void) {}

  request(method: string, params: JsonObject): Promise<JsonObject> {
    return this.calls.make((id) => this.write({ id, method, params }));
  }

  async initialize(): Promise<void> {
    const clientInfo = { name: 'vela-sessions', version: VERSION };
    await this.request('initialize', { clientInfo, capabilities: { experimentalApi: true } });
    this.write({ method: 'initialized' });
  }

  /** A version that cannot be handed skills goes without. */
  async addSkills({ runtime }: Grants): Promise<void> {
    await this.request('skills/extraRoots/set', { extraRoots: [join(runtime, 'skills')] }).catch(() => undefined);
  }

  /** True if the message was the answer to one of ours. */
  take({ id, method, result, error }: JsonObject): boolean {
    return !method && this.calls.settle(id, error ? new Error(asString(asObject(error).message)) : asObject(result));
  }
}

/** Puts questions to a short-lived `codex app-server`, which reads the configuration just as the terminal UI will. */
export async function askAppServer(
  choices: Choices,
  extraArgs: string[],
  questions: [method: string, params: JsonObject][],
): Promise<JsonObject[]> {
  const child = spawnAppServer(choices, extraArgs, TIMEOUT_MS);
  const rpc = new Rpc((message) => child.stdin.write(`${JSON.stringify(message)}\n`));
  const stderr = keepTail(child.stderr);
  child.on('error', (error) => rpc.calls.failAll(error));
  child.on('close', () => rpc.calls.failAll(new Error(stderr() || 'codex app-server gave no answer')));
  readLines(child.stdout, (line) => rpc.take(asObject(parseJson(line))));
  try {
    await rpc.initialize();
    return await Promise.all(questions.map(([method, params]) => rpc.request(method, params)));
  } finally {
    child.stdin.end();
  }
}
