import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { promisify } from 'node:util';
import { errorCode } from './failures';
import { POWERSHELL_FLAGS } from './system';

/** Pids are reused; a pid with its start time names one process. */
export interface ProcessId {
  pid: number;
  started: string;
}

export interface ProcessInfo extends ProcessId {
  parentPid: number;
  /** The controlling terminal. Windows has none to report. */
  terminal: string | null;
}

const MAX_LISTING_BYTES = 256 * 1024 * 1024;
const isLinux = process.platform === 'linux';

async function output(program: string, args: string[]): Promise<string> {
  // A start time is compared as text, so it must read the same for every caller and in every season.
  const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
  const options = { maxBuffer: MAX_LISTING_BYTES, windowsHide: true, env };
  return (await promisify(execFile)(program, args, options)).stdout;
}

/** Empty once the process has ended, or when it belongs to another user. */
function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return '';
  }
}

/** Reads /proc/<pid>/stat, whose second field is a name that may itself hold spaces and brackets. */
export function parseProcStat(stat: string): ProcessInfo | undefined {
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, parentPid, , , terminal = '0'] = fields;
  const started = fields[19];
  if (started === undefined || state === 'Z') return undefined;
  return { pid: parseInt(stat), parentPid: Number(parentPid), terminal: terminal === '0' ? null : terminal, started };
}

/** Reads lines of `pid parent state terminal start-time`. */
export function parseListing(listing: string): ProcessInfo[] {
  return [...listing.matchAll(/^ *(\d+) +(\d+) +([^Z\s]\S*) +(\S+) +(.*\S)/gm)].map(
    ([, pid, parentPid, , terminal = '?', started = '']) => ({
      pid: Number(pid),
      parentPid: Number(parentPid),
      terminal: terminal.startsWith('?') ? null : terminal,
      started,
    }),
  );
}

export const WINDOWS_LISTING =
  'Get-CimInstance Win32_Process | Where-Object { $_.ProcessId -and $_.CreationDate } | ForEach-Object { ' +
  "'{0} {1} R ? {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToUniversalTime().Ticks }";

/** Windows keeps a dead parent's pid, which may since have passed to a stranger: one that is younger than the child. */
export function withTrueParents(processes: ProcessInfo[]): ProcessInfo[] {
  const starts = new Map(processes.map(({ pid, started }) => [pid, BigInt(started)]));
  return processes.map((info) =>
    (starts.get(info.parentPid) ?? 0n) > BigInt(info.started) ? { ...info, parentPid: 0 } : info,
  );
}

export async function listProcesses(system = process.platform): Promise<ProcessInfo[]> {
  if (system === 'linux')
    return readdirSync('/proc').flatMap((name) =>
      /^\d+$/.test(name) ? (parseProcStat(procFile(Number(name), 'stat')) ?? []) : [],
    );
  if (system !== 'win32') return parseListing(await output('ps', ['-axo', 'pid=,ppid=,state=,tty=,lstart=']));
  const listing = await output('powershell.exe', [...POWERSHELL_FLAGS, WINDOWS_LISTING]);
  return withTrueParents(parseListing(listing));
}

/** Looks processes up by pid, with one listing for all look-ups where the system has no cheaper way. */
export async function processLookup(): Promise<(pid: number) => ProcessInfo | undefined> {
  if (isLinux) return (pid) => parseProcStat(procFile(pid, 'stat'));
  const byPid = new Map((await listProcesses()).map((info) => [info.pid, info]));
  return (pid) => byPid.get(pid);
}

export const findProcess = async (pid: number | undefined): Promise<ProcessInfo | undefined> =>
  pid ? (await processLookup())(pid) : undefined;

/** The process itself, then its parent, and so on. */
export async function lineage(pid: number): Promise<ProcessInfo[]> {
  const lookUp = await processLookup();
  const chain = new Map<number, ProcessInfo>();
  // A pid that is reused between two look-ups can close a loop.
  for (let info = lookUp(pid); info && !chain.has(info.pid); info = lookUp(info.parentPid)) chain.set(info.pid, info);
  return [...chain.values()];
}

/** Which of these processes were started with `NAME=value` in their environment. */
export async function withVariable(processes: ProcessInfo[], assignment: string): Promise<ProcessInfo[]> {
  if (isLinux) return processes.filter(({ pid }) => procFile(pid, 'environ').split('\0').includes(assignment));
  if (process.platform === 'win32') return []; // one process cannot read another's environment
  const lines = (await output('ps', ['-axEww', '-o', 'pid=,command='])).split('\n');
  const pids = new Set(lines.filter((line) => line.split(' ').includes(assignment)).map((line) => parseInt(line)));
  return processes.filter(({ pid }) => pids.has(pid));
}

export function pidExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

/** Whether a process holds a lock on the file. Windows cannot be asked, and gives false. */
export async function isLocked(path: string): Promise<boolean> {
  const stats = statSync(path, { throwIfNoEntry: false, bigint: true });
  if (!stats || process.platform === 'win32') return false;
  if (isLinux) return readFileSync('/proc/locks', 'latin1').includes(`:${stats.ino} `);
  // lsof exits 1 when nobody has the file open.
  return output('lsof', ['-t', path]).then(Boolean, () => false);
}
