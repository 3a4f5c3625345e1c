import { lstatSync, mkdirSync, statfsSync, symlinkSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { errorCode, isMissing } from './failures';
import { pathRules, type System } from './system';

/** macOS allows 103 bytes, and Node binds a longer name cut short without saying so. */
const MAX_SOCKET_PATH_BYTES = 103;
const LONGEST_SOCKET_NAME = 'r-0123456789ab.sock';
/** NFS, SMB, CIFS, SMB2, Lustre, GPFS, Ceph, AFS and BeeGFS, as `statfs` names them on Linux. */
const NETWORK_FILE_SYSTEMS = [
  0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x0bd00bd0, 0x47504653, 0x00c36400, 0x5346414f, 0x19830326,
];

// Loaded on demand: most commands need no hash, and the module costs every one of them start-up time.
const shortHash = (text: string): string =>
  process.getBuiltinModule('node:crypto').createHash('sha256').update(text).digest('hex').slice(0, 16);

export function isWithin(path: string, folder: string, system = process.platform): boolean {
  // VS Code writes a drive's letter in lower case, and every other program in upper case.
  if (system === 'win32') [path, folder] = [path.toLowerCase(), folder.toLowerCase()];
  const { sep } = pathRules(system);
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

function isOnNetwork(path: string): boolean {
  try {
    return process.platform === 'linux' && NETWORK_FILE_SYSTEMS.includes(statfsSync(path).type);
  } catch (error) {
    return isMissing(error) && dirname(path) !== path && isOnNetwork(dirname(path));
  }
}

export const localAppData = (env: NodeJS.ProcessEnv, home: string): string =>
  env.LOCALAPPDATA || pathRules('win32').join(home, 'AppData', 'Local');

/** Where a system keeps programs' data for one user. `xdg` is the variable and the folder that Linux uses. */
export function userDataFolder(
  env: NodeJS.ProcessEnv,
  home: string,
  xdg: [variable: string, fallback: string],
  system = process.platform,
): string {
  const path = pathRules(system);
  if (system === 'win32') return localAppData(env, home);
  if (system === 'darwin') return path.join(home, 'Library', 'Application Support');
  return env[xdg[0]] || path.join(home, xdg[1]);
}

export function dataFolder(env: NodeJS.ProcessEnv): string {
  if (env.VELA_HOME) return resolve(env.VELA_HOME);
  const folder = join(userDataFolder(env, homedir(), ['XDG_STATE_HOME', '.local/state']), 'vela');
  // Sockets do not cross machines, so two that shared a folder would each elect an owner of one store.
  return isOnNetwork(folder) ? join(folder, hostname()) : folder;
}

/** Where everything lives under one data folder. */
export class Paths {
  readonly store: string;
  readonly bin: string;
  /** Programs named after the agents, which host one that is typed into a terminal. */
  readonly standIns: string;
  readonly runtimes: string;
  readonly sessions: string;
  readonly jobs: string;
  readonly worktrees: string;
  readonly log: string;
  /** Holds the sockets and the election's names. Nothing else may delete from it. */
  readonly run: string;
  /** `run`, or a short link to it when its own path leaves no room for a socket's name. */
  private readonly socketFolder: string;
  readonly serverSocket: string;
  /** Only for named pipes, which no folder protects. */
  readonly pipeSecret: string | undefined;

  constructor(
    readonly home: string,
    readonly system: System = process.platform,
  ) {
    this.store = join(home, 'store.db');
    this.bin = join(home, 'bin');
    this.standIns = join(home, 'stand-ins');
    this.runtimes = join(home, 'runtime');
    this.sessions = join(home, 'sessions');
    this.jobs = join(home, 'jobs');
    this.worktrees = join(home, 'worktrees');
    this.log = join(home, 'vela.log');
    this.run = join(home, 'run');
    const fits = system === 'win32' || Buffer.byteLength(join(this.run, LONGEST_SOCKET_NAME)) <= MAX_SOCKET_PATH_BYTES;
    this.socketFolder = fits ? this.run : join('/tmp', `vela-${process.getuid?.()}`, shortHash(home));
    this.serverSocket = this.socket('server.sock');
    this.pipeSecret = system === 'win32' ? join(this.run, 'secret') : undefined;
  }

  socket(name: string): string {
    return this.system === 'win32'
      ? `\\\\.\\pipe\\vela-${shortHash(this.home.toLowerCase())}-${name}`
      : join(this.socketFolder, name);
  }

  runnerSocket = (launchId: string): string => this.socket(`r-${launchId}.sock`);
  hookSocket = (launchId: string): string => this.socket(`h-${launchId}.sock`);
  driverSocket = (launchId: string): string => this.socket(`d-${launchId}.sock`);
  sshAgentLink = (launchId: string): string => this.socket(`a-${launchId}.sock`);
  /** Asks a job's supervisor to kill it. Apart from the logs, so that watching for it costs nothing. */
  jobStop = (jobId: string): string => join(this.jobs, 'stop', jobId);
  /** For an agent that keeps no transcript that we can read. */
  transcript = (sessionId: string): string => join(this.home, 'transcripts', `${sessionId}.jsonl`);
  /** The one folder that a sandboxed agent may write to. */
  requests = (sessionId: string): string => join(this.sessions, sessionId, 'requests');
  replies = (sessionId: string): string => join(this.sessions, sessionId, 'replies');

  /** Makes socket addresses usable. The short link may be cleaned away at any time, so clients call this too. */
  linkSocketFolder(): void {
    if (this.socketFolder === this.run) return;
    const parent = dirname(this.socketFolder);
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    const stats = lstatSync(parent);
    if (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077)
      throw new Error(`${parent} is not a private folder of this user`);
    try {
      symlinkSync(this.run, this.socketFolder);
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }
}
