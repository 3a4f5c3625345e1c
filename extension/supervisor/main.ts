import spawn from 'cross-spawn';
import { closeSync, existsSync, futimesSync, openSync, readFileSync, writeSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { definedVariables } from '../platform/environment';
import { asObject, parseJson } from '../platform/json';
import { killTree } from '../platform/killTree';
import { dataFolder, Paths } from '../platform/paths';
import { findProcess } from '../platform/processes';
import { exitCodeOf, checkArguments, failureToStart } from '../platform/programs';
import { watchFile } from '../platform/watchPath';
import {
  HEADER_BYTES,
  JOB_HEARTBEAT_MS,
  jobFiles,
  jobMark,
  pidNamespace,
  readOrder,
  type JobStatus,
} from '../protocol/jobFiles';
import { JobLog } from './jobLog';
import { openOutputPipe } from './outputPipe';

// Runs one job, and writes its log and its exit status. It needs no server.

/** For the last output, when something that the command left behind holds the pipe open. */
const DRAIN_MS = 100;

const input = asObject(parseJson(readFileSync(0, 'utf8')));
const { id, sessionId, command, folders } = readOrder(input);
const [program = '', ...args] = command;
const files = jobFiles(folders[0] ?? '', id);
const stopFile = new Paths(dataFolder(process.env)).jobStop(id);
const statusFile = openSync(files.status, 'r+');
const log = new JobLog(files);
let killing: Promise<unknown> | undefined;
let hasEnded = false;

function writeStatus(end?: JobStatus['end']): void {
  const header = Buffer.alloc(HEADER_BYTES, ' ');
  header.write(JSON.stringify({ pid: process.pid, pidNamespace: pidNamespace(), end } satisfies JobStatus));
  writeSync(statusFile, header, 0, HEADER_BYTES, 0);
}

/** The process stays for as long as something that the command left behind still writes. */
function finish(exitCode: number): void {
  if (hasEnded) return;
  hasEnded = true;
  const { tail, problem, bytesOnDisk: logBytes } = log;
  writeSync(statusFile, tail, 0, tail.length, HEADER_BYTES);
  writeStatus({ at: Date.now(), exitCode, killed: killing !== undefined, tailBytes: tail.length, logBytes, problem });
}

function failToRun(error: unknown): void {
  const { message, exitCode } = failureToStart(program, error);
  log.write(Buffer.from(`vrun: ${message}\n`));
  finish(exitCode);
}

function run(): void {
  const env = {
    ...definedVariables(asObject(input.env)),
    VELA_JOB: id,
    VELA_JOB_SESSION: sessionId,
  };
  checkArguments(program, args, env);
  const pipe = process.platform === 'win32' ? undefined : openOutputPipe(files.pipe, (bytes) => log.write(bytes));
  const child = spawn(program, args, {
    cwd: String(input.cwd),
    env,
    stdio: ['ignore', pipe?.writeEnd ?? 'pipe', pipe?.writeEnd ?? 'pipe'],
    // Its own group, so that a script's `kill 0` spares us.
    detached: pipe !== undefined,
    windowsHide: true,
  });
  if (pipe) closeSync(pipe.writeEnd);
  const ownStreams = [child.stdout, child.stderr].flatMap(
    (stream) => stream?.on('data', (bytes: Buffer) => log.write(bytes)) ?? [],
  );
  const streams: Readable[] = pipe ? [pipe.readEnd] : ownStreams;
  const drained = Promise.all(
    streams.map((stream) => new Promise((resolve) => stream.on('error', resolve).on('end', resolve))),
  );
  const root = findProcess(child.pid);
  const kill = (): void => void (killing ??= root.then((found) => killTree({ root: found, mark: jobMark(id) })));
  const look = (): void => (existsSync(stopFile) ? kill() : undefined);

  child.on('spawn', () => writeStatus()).on('error', failToRun);
  child.on('exit', (code, signal) => {
    const end = (): void => void Promise.resolve(killing).then(() => finish(exitCodeOf(code, signal)));
    // After the timer, one more turn of the loop reads what a busy machine left in the pipe.
    const timer = setTimeout(() => setImmediate(end), DRAIN_MS);
    void drained.then(() => (clearTimeout(timer), end()));
  });
  process.on('SIGTERM', kill);
  watchFile(stopFile, look);
  look();
  setInterval(() => (futimesSync(statusFile, new Date(), new Date()), look()), JOB_HEARTBEAT_MS).unref();
}

try {
  run();
} catch (error) {
  failToRun(error);
  process.exit();
}
