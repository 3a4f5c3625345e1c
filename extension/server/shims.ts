import { join } from 'node:path';
import { drivers, readers } from '../agents';
import { commands } from '../commands';
import type { Paths } from '../platform/paths';
import { bundlePath, type Runtime } from '../platform/runtime';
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

const batch = (paths: Paths, { node }: Runtime, bundle: string, args: string): string =>
  [
    '@echo off',
    `rem ${NOTICE}`,
    'setlocal',
    `set "VELA_HOME=${paths.home}"`.replaceAll('%', '%%'),
    'set ELECTRON_RUN_AS_NODE=1',
    `"${node}" "${bundle}" `.replaceAll('%', '%%') + args,
    '',
  ].join('\r\n');

/** PowerShell prefers this to the batch file, whose `%*` would cut an argument at its first newline. */
function powerShell(paths: Paths, { node }: Runtime, bundle: string, leading: string): string {
  const quote = (text: string): string => `'${text.replaceAll("'", "''")}'`;
  const run = `& ${quote(node)} ${quote(bundle)} ${leading} @args | Write-Output`;
  return [
    `\ufeff# ${NOTICE}`,
    '$before = $env:ELECTRON_RUN_AS_NODE',
    `$env:VELA_HOME = ${quote(paths.home)}; $env:ELECTRON_RUN_AS_NODE = '1'`,
    `try { if ($MyInvocation.ExpectingInput) { $input | ${run} } else { ${run} } }`,
    'finally { $env:ELECTRON_RUN_AS_NODE = $before }',
    'exit $LASTEXITCODE',
    '',
  ].join('\r\n');
}

/** The files of the folder that goes on PATH, by name. */
export function commandShims(paths: Paths, runtime: Runtime, platform = process.platform): Map<string, string> {
  const shims = new Map<string, string>();
  const [client, vela] = [bundlePath(runtime, 'client'), bundlePath(runtime, 'vela')];
  for (const command of commands.filter(({ needsSession }) => needsSession)) {
    const { name } = command;
    const quick = command.isQuick && platform !== 'win32' ? quickTry(paths, name) : [];
    shims.set(
      name,
      script(
        ...quick,
        `export VELA_HOME=${shellQuote(paths.home)}`,
        ...runNode(runtime, `${shellQuote(client)} ${name} "$@"`),
      ),
    );
    if (platform !== 'win32') continue;
    shims.set(`${name}.cmd`, batch(paths, runtime, client, `${name} %*`));
    shims.set(`${name}.ps1`, powerShell(paths, runtime, client, name));
  }
  shims.set(
    'vela',
    script(
      `[ -n "$VELA_HOME" ] || export VELA_HOME=${shellQuote(paths.home)}`,
      ...runNode(runtime, `${shellQuote(vela)} "$@"`),
    ),
  );
  if (platform === 'win32') shims.set('vela.cmd', batch(paths, runtime, vela, '%*'));
  return shims;
}

/** Passes a hook's payload to the runner, and prints its answer. It never fails, so the agent is never disturbed. */
export function hookShim(paths: Paths, runtime: Runtime, platform = process.platform): string {
  const hook = bundlePath(runtime, 'hook');
  if (platform === 'win32') return batch(paths, runtime, hook, '');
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
