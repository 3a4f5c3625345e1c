import { join } from 'node:path';
import { drivers, readers } from '../agents';
import { commands } from '../commands';
import type { Paths } from '../platform/paths';
import { bundlePath, type Runtime } from '../platform/runtime';
import { batchFile, powerShellScript } from '../platform/windowsScripts';
import { EXIT } from '../protocol/errors';
import { shellQuote } from '../protocol/variables';

const NOTICE = 'Written by Vela Sessions each time that its server starts.';
const CURL = "curl -q -s -f --noproxy '*' --max-time 10 --data-binary @- --unix-socket";

/** All that the server needs of the environment to tell who is calling. */
const IDENTITY = [
  ...['VELA_SESSION', 'VELA_TOKEN', 'VELA_TERMINAL', 'HOME'],
  ...readers.flatMap(({ conversationVariable, home }) =>
    conversationVariable ? [conversationVariable, home.variable] : [],
  ),
];

const script = (...lines: string[]): string => ['#!/bin/sh', `# ${NOTICE}`, ...lines, ''].join('\n');

/** An editor's update may take its Node away before the next server has rewritten the shims. */
const runNode = ({ node }: Runtime, args: string): string[] => [
  `node=${shellQuote(node)}`,
  '[ -x "$node" ] || node=node',
  `ELECTRON_RUN_AS_NODE=1 exec "$node" ${args}`,
];

/** Tries curl, which starts several times faster than Node. Anything but a plain success is left to the client. */
function quickTry(paths: Paths, name: string): string[] {
  const socket = shellQuote(paths.serverSocket);
  const fields = `${name} "$PWD" $$ "colour=$colour" ${IDENTITY.map((each) => `"${each}=$${each}"`).join(' ')} '' "$@"`;
  return [
    `if [ -n "$VELA_SESSION$VELA_TERMINAL" ] && [ -O ${socket} ]; then`,
    '  colour=',
    '  [ -t 1 ] && [ -z "$NO_COLOR" ] && colour=1',
    `  if answer=$(printf '%s\\0' ${fields} |`,
    `    ${CURL} ${socket} http://vela/v1/quick 2>/dev/null); then`,
    `    printf '%s\\n' "$answer"`,
    '    exit',
    '  fi',
    'fi',
  ];
}

/** Only `vela` may be pointed at another data folder. */
function batch({ home }: Paths, { node }: Runtime, bundle: string, args: string, isHomeFixed = true): string {
  const variables = { VELA_NODE: node, VELA_PROGRAM: bundle, ELECTRON_RUN_AS_NODE: '1' };
  const own = { VELA_HOME: home };
  const settings = isHomeFixed ? { variables: { ...variables, ...own } } : { variables, defaults: own };
  return batchFile(NOTICE, settings, `"%VELA_NODE%" "%VELA_PROGRAM%" ${args}`);
}

/** The files of the folder that goes on PATH, by name. */
export function commandShims(paths: Paths, runtime: Runtime, system = process.platform): Map<string, string> {
  const shims = new Map<string, string>();
  function add(name: string, lines: string[], onWindows: string): void {
    shims.set(name, script(...lines));
    if (system === 'win32') shims.set(`${name}.cmd`, onWindows).set(`${name}.ps1`, powerShellScript(NOTICE));
  }
  const [client, vela] = [bundlePath(runtime, 'client'), bundlePath(runtime, 'vela')];
  const setHome = `export VELA_HOME=${shellQuote(paths.home)}`;
  for (const command of commands.filter(({ needsSession }) => needsSession)) {
    const { name } = command;
    const quick = command.isQuick && system !== 'win32' ? quickTry(paths, name) : [];
    // Git Bash would turn a message such as /review into a path under its own folder.
    const keepText = system === 'win32' && !command.takesPaths ? ["export MSYS2_ARG_CONV_EXCL='*'"] : [];
    add(
      name,
      [...quick, ...keepText, setHome, ...runNode(runtime, `${shellQuote(client)} ${name} "$@"`)],
      batch(paths, runtime, client, `${name} %*`),
    );
  }
  add(
    'vela',
    [`[ -n "$VELA_HOME" ] || ${setHome}`, ...runNode(runtime, `${shellQuote(vela)} "$@"`)],
    batch(paths, runtime, vela, '%*', false),
  );
  return shims;
}

/** Passes a hook's payload to the runner, and prints its answer. It never fails, so the agent is never disturbed. */
export function hookShim(paths: Paths, runtime: Runtime, system = process.platform): string {
  const hook = bundlePath(runtime, 'hook');
  if (system === 'win32') return batch(paths, runtime, hook, '');
  return script(
    'if command -v curl >/dev/null; then',
    `  ${CURL} "$VELA_HOOKS" "http://runner/$PPID"`,
    '  exit 0',
    'fi',
    ...runNode(runtime, `${shellQuote(hook)} "$PPID"`),
  );
}

/** For BASH_ENV, which bash reads after a login profile that may have reset PATH. */
export const pathKeeperScript = ({ bin }: Paths): string =>
  script(`case ":$PATH:" in *:${shellQuote(bin)}:*) ;; *) PATH="$PATH":${shellQuote(bin)} ;; esac`);

/** For each agent, a program of its name that hosts an interactive use and leaves every other untouched. */
export const standInShims = (paths: Paths): [string, string][] =>
  drivers
    .filter((driver) => 'isInteractive' in driver)
    .map(({ name, program }) => [
      program,
      script(
        `vela_real=$(set -f; IFS=:; for folder in $PATH; do`,
        `  [ -f "$folder/${program}" ] && [ -x "$folder/${program}" ] && [ ! "$folder/${program}" -ef "$0" ] &&`,
        `    printf %s "$folder/${program}" && break`,
        'done)',
        `[ -n "$vela_real" ] || { echo '${program}: command not found' >&2; exit 127; }`,
        'if [ -t 0 ] && [ -t 1 ] && [ -z "$VELA_LAUNCH" ]; then',
        `  ${shellQuote(join(paths.bin, 'vela'))} host ${name} "$@"`,
        '  vela_status=$?',
        `  [ $vela_status = ${EXIT.notHosted} ] || exit $vela_status`,
        'fi',
        'exec "$vela_real" "$@"',
      ),
    ]);
