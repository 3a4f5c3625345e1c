import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { userInfo } from 'node:os';
import { definedVariables, searchPath, withSearchPath, type Environment } from './environment';
import { asObject, parseJson } from './json';
import { readLines } from './lines';

const TIMEOUT_MS = 10_000;
const MARK = 'vela-environment:';

/**
 * The environment that the user's shell builds, with what its profile and rc files add (nvm, for one).
 * It comes back as JSON, since values may hold newlines and rc files print what they like.
 */
export async function loginEnvironment(): Promise<Environment> {
  const inherited = definedVariables(process.env);
  if (process.platform === 'win32') return inherited;
  const shell = inherited.SHELL || userInfo().shell || '/bin/sh';
  const probe = {
    ELECTRON_RUN_AS_NODE: '1',
    VELA_NODE: process.execPath,
    VELA_PROBE: `'\\n${MARK}' + JSON.stringify(process.env)`,
    // Rc files that start tmux or the like look for this, since VS Code asks shells the same question.
    VSCODE_RESOLVING_ENVIRONMENT: '1',
  };
  const flags = /csh$/.test(shell) ? ['-ic'] : ['-i', '-l', '-c'];
  const child = spawn(shell, [...flags, `/bin/sh -c 'exec "$VELA_NODE" -p "$VELA_PROBE"'`], {
    env: { ...inherited, ...probe },
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
    timeout: TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  const printed = new Promise<string>((resolve) =>
    readLines(child.stdout, (line) => line.startsWith(MARK) && resolve(line.slice(MARK.length))),
  );
  // A daemon that an rc file starts can hold the pipe open, so `close` alone may never come.
  const ended = once(child, 'close', { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => undefined);
  const json = await Promise.race([printed, ended.then(() => '')]);
  const login = definedVariables(asObject(parseJson(json)));
  if (Object.keys(login).length === 0)
    throw new Error(`${shell} did not report its environment within ${TIMEOUT_MS / 1000} s`);
  // Some profiles (Debian's) reset PATH, which the editor's own terminals never see happen.
  return withSearchPath(login, [...searchPath(login), ...searchPath(inherited)]);
}
