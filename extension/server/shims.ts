import { join } from 'node:path';
import { drivers, readers } from '../agents';
import { commands } from '../commands';
import type { Paths } from '../platform/paths';
import { bundlePath, type Runtime } from '../platform/runtime';
import { batchFile, powerShellScript } from '../platform/windowsScripts';
import { EXIT } from '../protocol/errors';
import { REQUEST_VARIABLE, shellQuote } from '../protocol/variables';

const NOTICE = 'Written by Vela Sessions each time that its server starts.';
const CURL = "curl -q -s -f --noproxy '*' --max-time 10 --data-binary @- --unix-socket";

/** All that the server needs of the environment to tell who is calling. */
const IDENTITY = [
  ...['VELA_SESSION', 'VELA_TOKEN', 'VELA_TERMINAL', 'HOME'],
  ...readers.flatMap(({ conversationVariable, home }) =>
    conversationVariable ? [conversationVariable, home.variable] : [],
  ),
];

/** No command that is tried briefly exits with this. */
const UNFINISHED = 99;

const script = (...lines: string[]): string => ['#!/bin/sh', `# ${NOTICE}`, ...lines, ''].join('\n');

/** An editor's update may take its Node away before the next server has rewritten the shims. */
const runNode = ({ node }: Runtime, args: string): string[] => [
  `node=${shellQuote(node)}`,
  '[ -x "$node" ] || node=node',
  `ELECTRON_RUN_AS_NODE=1 exec "$node" ${args}`,
];

/** Tries curl, which starts several times faster than Node. */
const ifReachable = ({ serverSocket }: Paths, ...lines: string[]): string[] => [
  `if [ -n "$VELA_SESSION$VELA_TERMINAL" ] && [ -O ${shellQuote(serverSocket)} ]; then`,
  '  vela_colour=',
  '  [ -t 1 ] && [ -z "$NO_COLOR" ] && vela_colour=1',
  ...lines.map((line) => `  ${line}`),
  'fi',
];

const printFields = (name: string, id: string): string => `printf '%s\\0' ${name} ${id} "$PWD" $$ "$vela_colour"`;

/** For a command that only reads. Anything but a plain success is left to the client. */
const quickTry = (paths: Paths, name: string): string[] =>
  ifReachable(
    paths,
    `if answer=$(${printFields(name, 'quick')} ${IDENTITY.map((each) => `\${${each}:+"${each}=$${each}"}`).join(' ')} '' "$@" |`,
    `  ${CURL} ${shellQuote(paths.serverSocket)} http://vela/v1/quick 2>/dev/null); then`,
    `  printf '%s\\n' "$answer"`,
    '  exit',
    'fi',
  );

/**
 * For a command that acts. Each line of the answer begins with its stream, or is `x` and the exit code.
 * Without that last line the client takes over under the same request id, so that nothing is done twice.
 */
const briefTry = (paths: Paths, name: string): string[] =>
  ifReachable(
    paths,
    '{ read -r vela_id </proc/sys/kernel/random/uuid || vela_id=$(uuidgen); } 2>/dev/null',
    `{ ${printFields(name, '"$vela_id"')}; env -0 && printf '%s\\0' '' "$@"; } 2>/dev/null |`,
    `  ${CURL} ${shellQuote(paths.serverSocket)} -N http://vela/v1/brief 2>/dev/null | {`,
    '  while IFS= read -r line; do',
    '    case $line in',
    `    1*) printf '%s\\n' "\${line#?}" ;;`,
    `    2*) printf '%s\\n' "\${line#?}" >&2 ;;`,
    '    x*) exit "${line#?}" ;;',
    '    esac',
    '  done',
    `  exit ${UNFINISHED}`,
    '}',
    'vela_status=$?',
    `[ $vela_status = ${UNFINISHED} ] || exit $vela_status`,
    `export ${REQUEST_VARIABLE}="$vela_id"`,
  );

/** Only `vela` may be pointed at another data folder. */
function batch({ home }: Paths, { node }: Runtime, bundle: string, args: string, isHomeFixed = true): string {
  const variables = { VELA_NODE: node, VELA_PROGRAM: bundle, ELECTRON_RUN_AS_NODE: '1' };
  const own = { VELA_HOME: home };
  const settings = isHomeFixed ? { variables: { ...variables, ...own } } : { variables, defaults: own };
  return batchFile(NOTICE, settings, `"%VELA_NODE%" "%VELA_PROGRAM%" ${args}`);
}

/** The files of the folder that goes on PATH, by name. */
export function commandShims(paths: Paths, runtime: Runtime): Map<string, string> {
  const { system } = paths;
  const shims = new Map<string, string>();
  function add(name: string, lines: string[], onWindows: string): void {
    shims.set(name, script(...lines));
    if (system === 'win32') shims.set(`${name}.cmd`, onWindows).set(`${name}.ps1`, powerShellScript(NOTICE));
  }
  const [client, vela] = [bundlePath(runtime, 'client'), bundlePath(runtime, 'vela')];
  const setHome = `export VELA_HOME=${shellQuote(paths.home)}`;
  for (const command of commands.filter(({ needsSession }) => needsSession)) {
    const { name } = command;
    const tries = [
      ...(command.isQuick ? quickTry(paths, name) : []),
      ...(command.isBrief ? briefTry(paths, name) : []),
    ];
    // Git Bash would turn a message such as /review into a path under its own folder.
    const keepText = command.takesPaths ? [] : ["export MSYS2_ARG_CONV_EXCL='*'"];
    add(
      name,
      [...(system === 'win32' ? keepText : tries), setHome, ...runNode(runtime, `${shellQuote(client)} ${name} "$@"`)],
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
export function hookShim(paths: Paths, runtime: Runtime): string {
  const hook = bundlePath(runtime, 'hook');
  if (paths.system === 'win32') {
    // Git Bash reads this file too. To cmd.exe these lines are labels.
    const forBash = runNode(runtime, shellQuote(hook)).map((line) => `:; ${line} #\r\n`);
    return forBash.join('') + batch(paths, runtime, hook, '');
  }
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
