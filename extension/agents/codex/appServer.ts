import { spawn } from 'node:child_process';
import { asObject, asString, parseJson, type JsonObject } from '../../platform/json';
import { readLines } from '../../platform/lines';
import { VERSION } from '../../protocol/version';
import type { Choices } from '../agent';

const TIMEOUT_MS = 30_000;
const MAX_STDERR_LENGTH = 2000;

/** The user's own `-c` options, which change what the configuration says. */
const configOptions = (args: string[]): string[] =>
  args.filter((arg, index) => /^(-c|--config)/.test(arg) || /^(-c|--config)$/.test(args[index - 1] ?? ''));

/** Puts questions to a short-lived `codex app-server`, which reads the configuration just as the terminal UI will. */
export function askAppServer(
  { command: [program, ...leading], args, cwd, env }: Choices,
  extraArgs: string[],
  questions: [method: string, params: JsonObject][],
): Promise<JsonObject[]> {
  const child = spawn(program, [...leading, 'app-server', ...configOptions(args), ...extraArgs], {
    cwd,
    env,
    timeout: TIMEOUT_MS,
    windowsHide: true,
  });
  const send = (message: JsonObject): boolean => child.stdin.write(`${JSON.stringify(message)}\n`);
  const answers = new Map<unknown, JsonObject>();
  let stderr = '';
  return new Promise<JsonObject[]>((resolve, reject) => {
    child.on('error', reject).on('close', () => reject(new Error(stderr.trim() || 'codex app-server gave no answer')));
    child.stdin.on('error', () => undefined); // `close` reports the cause
    child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-MAX_STDERR_LENGTH)));
    readLines(child.stdout, (line) => {
      const { id, result, error } = asObject(parseJson(line));
      if (error) return reject(new Error(asString(asObject(error).message)));
      if (id === 'hello') {
        send({ method: 'initialized' });
        questions.forEach(([method, params], index) => send({ id: index, method, params }));
      } else if (result) answers.set(id, asObject(result));
      if (answers.size === questions.length) resolve(questions.map((_, index) => answers.get(index) ?? {}));
    });
    const clientInfo = { name: 'vela-sessions', version: VERSION };
    send({ id: 'hello', method: 'initialize', params: { clientInfo, capabilities: { experimentalApi: true } } });
  }).finally(() => child.stdin.end());
}
