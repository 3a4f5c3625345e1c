import { execFile, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join, parse } from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import { listProcesses, withVariable } from '../../extension/platform/processes';
import { POWERSHELL_FLAGS } from '../../extension/platform/system';

export const isWindows = process.platform === 'win32';

/** Not /tmp, all of which Codex's sandbox may write to. On Windows, the rig's drive: npm's shims hold relative paths. */
export const temporaryFolder = isWindows ? join(parse(__dirname).root, 'vela-tests') : '/var/tmp';
mkdirSync(temporaryFolder, { recursive: true });

export const nodeName = isWindows ? 'node.exe' : 'node';

/** A path as sh, cmd.exe, PowerShell and JavaScript's strings all take it. */
export const slashed = (path: string) => path.replaceAll('\\', '/');

/** What a terminal shows while the model holds its answer. On Windows, Claude Code shows an answer only once it is whole. */
export const whileHeld = (agent, gate) =>
  isWindows && agent === 'claude' ? /esc to interrupt|↓ \d+ tokens/ : `Holding ${gate}`;

const only = (isMet: boolean, need: string, define: () => Mocha.TestFunction | Mocha.SuiteFunction) => (title, body) =>
  isMet ? define()(title, body) : console.log(`NOT RUN, since it needs ${need}: ${title}`);

/** For what Windows lacks: signals, file modes, FIFOs, Unix sockets, and the features that rest on them. */
export const posixTest = only(!isWindows, 'Linux or macOS', () => test);
export const posixSuite = only(!isWindows, 'Linux or macOS', () => suite);
export const windowsTest = only(isWindows, 'Windows', () => test);
export const linuxTest = only(process.platform === 'linux', 'Linux', () => test);

/** Git for Windows brings sh and the usual utilities, a few folders from git itself. */
function gitUtilities(): string {
  const places = ['..', '../..'].map((up) => join(dirname(which.sync('git')), up, 'usr', 'bin'));
  return dirname(which.sync('bash', { path: places.join(delimiter) }));
}

/** The least with which the system's own programs work, with these folders first on PATH. */
export function systemEnvironment(home: string, folders: string[]): Record<string, string> {
  if (!isWindows) return { HOME: home, PATH: [...folders, '/usr/bin', '/bin'].join(delimiter), SHELL: '/bin/bash' };
  const utilities = gitUtilities();
  const programs = ['cmd', 'powershell', 'git'].map((name) => dirname(which.sync(name)));
  const PATH = [...folders, utilities, ...programs].join(delimiter);
  const { SystemRoot, ComSpec, PATHEXT } = process.env;
  return {
    ...{ SystemRoot, ComSpec, PATHEXT, PATH, HOME: home, USERPROFILE: home, TEMP: tmpdir(), TMP: tmpdir() },
    LOCALAPPDATA: join(home, 'AppData', 'Local'),
    APPDATA: join(home, 'AppData', 'Roaming'),
    // These two ask Windows for the profile, and so would find the real user's own.
    CODEX_HOME: join(home, '.codex'),
    GROK_HOME: join(home, '.grok'),
    CLAUDE_CODE_GIT_BASH_PATH: join(utilities, 'bash.exe'),
  };
}

async function windowsCommandLines(): Promise<Map<number, string>> {
  const script = "Get-CimInstance Win32_Process | ForEach-Object { '{0} {1}' -f $_.ProcessId, $_.CommandLine }";
  const { stdout: listing } = await promisify(execFile)('powershell.exe', [...POWERSHELL_FLAGS, script]);
  return new Map([...listing.matchAll(/^(\d+) (.*)/gm)].map(([, pid, line]) => [Number(pid), line]));
}

/**
 * Lists the processes of the world in this folder, by the variable that they inherit. Windows shows no environment,
 * so there they are those that the test started, whose command line names the folder or that were found before,
 * and their descendants.
 */
export function processFinder(folder: string, started: { pid?: number }[]) {
  const seen = new Set<string>();
  return async () => {
    const all = await listProcesses();
    if (!isWindows) return withVariable(all, `TEST_WORLD=${folder}`);
    const lines = await windowsCommandLines();
    const keyOf = (info) => `${info.pid} ${info.started}`;
    const isOurs = ({ pid, parentPid }) => parentPid === process.pid && started.some((child) => child.pid === pid);
    const isKnown = (info) => seen.has(keyOf(info)) || isOurs(info) || lines.get(info.pid)?.includes(basename(folder));
    const members = new Set(all.filter(isKnown));
    for (const member of members) {
      seen.add(keyOf(member));
      for (const each of all) if (each.parentPid === member.pid) members.add(each);
    }
    return [...members];
  };
}

const ps = (pid, ...args) => spawnSync('ps', [...args, '-p', String(pid)], { encoding: 'utf8' }).stdout.trim();

export async function includesProgram(processes: { pid: number }[], name: string) {
  if (!isWindows) return processes.some(({ pid }) => basename(ps(pid, '-o', 'comm=')) === name);
  const lines = await windowsCommandLines();
  const starts = new RegExp(`^("[^"]*[\\\\/]|\\S*[\\\\/]|"?)${name}(\\.exe)?"?(\\s|$)`, 'i');
  return processes.some(({ pid }) => starts.test(lines.get(pid) ?? ''));
}

/** Some of a process's variables, if their values have no spaces. */
export function variablesOf(pid, ...names) {
  const shown = ps(pid, 'eww', '-o', 'command=');
  return Object.fromEntries(names.map((name) => [name, new RegExp(`\\s${name}=(\\S*)`).exec(shown)?.[1]]));
}
