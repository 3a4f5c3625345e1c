import { appendFileSync, closeSync, constants, existsSync, lstatSync, openSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execute, failureFrame } from '../commands/execute';
import type { Host } from '../commands/host';
import { isMissing } from '../platform/failures';
import { parseJson } from '../platform/json';
import { logFailure } from '../platform/log';
import { CAUTIOUS, readRegularFile } from '../platform/regularFile';
import type { Disposable } from '../platform/signal';
import { watchFolder } from '../platform/watchPath';
import { CommandRequest } from '../protocol/command';
import { badRequest } from '../protocol/errors';
import {
  HEARTBEAT_MS,
  isLastFrame,
  MAX_REQUEST_BYTES,
  readFrame,
  SILENCE_LIMIT_MS,
  type Frame,
} from '../protocol/frames';
import { parseRequest } from './requests';

const REQUEST_NAME = /^[\w-]{1,64}\.json$/;
const MAX_OPEN_REQUESTS = 64;

/** The text of a regular file within the limit, `undefined` if there is no such entry, and an error for anything else. */
function readText(path: string, maxBytes: number): string | undefined {
  const file = readRegularFile(path, (size) => [0, size > maxBytes ? 0 : size]);
  if (file === 'irregular') throw badRequest('it is not a regular file');
  if (file && file.stats.size > maxBytes) throw badRequest(`it is over ${maxBytes} bytes`);
  return file?.bytes.toString();
}

/** One session's request folder. A waiting client keeps touching its request, and removes it when it has the answer. */
class RequestFolder implements Disposable {
  private readonly open = new Map<string, AbortController>();
  private readonly requests: string;
  private readonly replies: string;
  private readonly watch: Disposable;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly host: Host,
    private readonly sessionId: string,
  ) {
    this.requests = host.paths.requests(sessionId);
    this.replies = host.paths.replies(sessionId);
    this.watch = watchFolder(this.requests, (name) => this.look(name));
    this.look(undefined);
  }

  dispose(): void {
    this.watch.dispose();
    clearInterval(this.timer);
    for (const request of this.open.values()) request.abort();
  }

  /** Its agent has gone, so a server that serves the folder later must not run what is left. */
  dropRequests(): void {
    for (const name of this.open.keys()) this.forget(name);
  }

  private look(name: string | undefined): void {
    try {
      const names = name === undefined ? [...readdirSync(this.requests), ...readdirSync(this.replies)] : [name];
      for (const each of names) if (REQUEST_NAME.test(each)) this.check(each);
    } catch (error) {
      if (!isMissing(error)) logFailure(error);
    }
  }

  private check(name: string): void {
    const touchedAt = lstatSync(join(this.requests, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Math.abs(Date.now() - touchedAt) > SILENCE_LIMIT_MS) return this.forget(name);
    if (this.open.has(name) || this.open.size >= MAX_OPEN_REQUESTS) return;
    const request = new AbortController();
    this.open.set(name, request);
    this.timer ??= setInterval(() => this.beat(), HEARTBEAT_MS);
    this.serve(name, request.signal).catch(logFailure);
  }

  /** Its client has the answer, or has gone: a command that nobody waits for is never run. */
  private forget(name: string): void {
    this.open.get(name)?.abort();
    this.open.delete(name);
    rmSync(join(this.replies, name), { force: true });
    if (lstatSync(join(this.requests, name), { throwIfNoEntry: false })?.isDirectory() === false)
      rmSync(join(this.requests, name), { force: true });
  }

  private beat(): void {
    for (const name of this.open.keys()) this.look(name);
    try {
      for (const name of this.open.keys()) this.append(name, '\n');
    } catch (error) {
      logFailure(error);
    }
    if (this.open.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private append(name: string, text: string): void {
    const file = openSync(
      join(this.replies, name),
      constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | CAUTIOUS,
      0o600,
    );
    try {
      appendFileSync(file, text);
    } finally {
      closeSync(file);
    }
  }

  private async serve(name: string, abort: AbortSignal): Promise<void> {
    // The newline in front ends any line that the last server left half written.
    const send = (frame: Frame): void => void (abort.aborted || this.append(name, `\n${JSON.stringify(frame)}\n`));
    let request: CommandRequest;
    try {
      const earlier = (readText(join(this.replies, name), Infinity) ?? '')
        .split('\n')
        .flatMap((line) => readFrame(parseJson(line)) ?? []);
      const text = readText(join(this.requests, name), MAX_REQUEST_BYTES);
      if (text === undefined || earlier.some(isLastFrame)) return;
      request = parseRequest(CommandRequest, text);
    } catch (error) {
      return send(failureFrame('vela', error));
    }
    // The folder says who is calling. The id is scoped to it, so that it cannot name another session's request.
    const sandboxedIn = this.host.sessions.get(this.sessionId);
    const scoped = { ...request, id: `${this.sessionId} ${request.id}`, env: {}, pid: undefined, toolInput: undefined };
    if (sandboxedIn) await execute(this.host, scoped, { sandboxedIn, abort, send });
  }
}

/** Serves the commands of sandboxed agents, which may not open a socket but may write to one folder of ours. */
export class FileRoute implements Disposable {
  private readonly folders = new Map<string, RequestFolder>();
  private readonly subscriptions: Disposable[];

  constructor(private readonly host: Host) {
    const { sessions, jobStore, paths } = host;
    this.subscriptions = [
      sessions.changed.subscribe(
        ({ before, after }) => (before?.host ?? after?.host) && this.refresh((after ?? before)?.id ?? ''),
      ),
      jobStore.changed.subscribe(({ before, after }) => before && !after && this.refresh(before.sessionId)),
    ];
    // Among these are the folders of sessions that ended while no server ran.
    const left = existsSync(paths.sessions) ? readdirSync(paths.sessions) : [];
    for (const id of new Set([...sessions.live().map((session) => session.id), ...left])) this.refresh(id);
  }

  dispose(): void {
    for (const each of [...this.subscriptions, ...this.folders.values()]) each.dispose();
  }

  private refresh(id: string): void {
    const { sessions, jobStore, paths } = this.host;
    const host = sessions.get(id)?.host;
    const isServed = host?.kind === 'runner' && host.pid !== null;
    if (isServed && !this.folders.has(id)) this.folders.set(id, new RequestFolder(this.host, id));
    if (host) return;
    this.folders.get(id)?.dropRequests();
    this.folders.get(id)?.dispose();
    this.folders.delete(id);
    // A sandboxed job keeps its log and status among the requests.
    const hasJobs = jobStore.all().some(({ sessionId }) => sessionId === id);
    rmSync(hasJobs ? paths.replies(id) : join(paths.sessions, id), { recursive: true, force: true });
  }
}
