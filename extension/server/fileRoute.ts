import {
  appendFileSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
} from 'node:fs';
import { join } from 'node:path';
import { execute, failureFrame } from '../commands/execute';
import type { Host } from '../commands/host';
import { isMissing } from '../platform/failures';
import { parseJson } from '../platform/json';
import { logFailure } from '../platform/log';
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
// A link could lead anywhere, and opening a FIFO would hang the server beyond rescue.
const CAUTIOUS = constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** The text of a regular file within the limit, `undefined` if there is no such entry, and an error for anything else. */
function readRegularFile(path: string, maxBytes: number): string | undefined {
  let file: number;
  try {
    file = openSync(path, constants.O_RDONLY | CAUTIOUS);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw badRequest('it is not a regular file');
  }
  try {
    const stats = fstatSync(file);
    if (!stats.isFile()) throw badRequest('it is not a regular file');
    if (stats.size > maxBytes) throw badRequest(`it is over ${maxBytes} bytes`);
    const bytes = Buffer.alloc(stats.size);
    return bytes.toString('utf8', 0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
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
      const earlier = (readRegularFile(join(this.replies, name), Infinity) ?? '')
        .split('\n')
        .flatMap((line) => readFrame(parseJson(line)) ?? []);
      const text = readRegularFile(join(this.requests, name), MAX_REQUEST_BYTES);
      if (text === undefined || earlier.some(isLastFrame)) return;
      request = parseRequest(CommandRequest, text);
    } catch (error) {
      return send(failureFrame('vela', error));
    }
    // The folder says who is calling. The id is scoped to it, so that it cannot name another session's request.
    const sandboxedIn = this.host.sessions.get(this.sessionId);
    const scoped = { ...request, id: `${this.sessionId} ${request.id}`, env: {}, pid: undefined };
    if (sandboxedIn) await execute(this.host, scoped, { sandboxedIn, abort, send });
  }
}

/** Serves the commands of sandboxed agents, which may not open a socket but may write to one folder of ours. */
export class FileRoute implements Disposable {
  private readonly folders = new Map<string, RequestFolder>();
  private readonly subscription: Disposable;

  constructor(private readonly host: Host) {
    this.subscription = host.sessions.changed.subscribe(({ before, after }) =>
      this.refresh((after ?? before)?.id ?? ''),
    );
    for (const { id } of host.sessions.live()) this.refresh(id);
  }

  dispose(): void {
    this.subscription.dispose();
    for (const folder of this.folders.values()) folder.dispose();
  }

  private refresh(id: string): void {
    const host = this.host.sessions.get(id)?.host;
    const isServed = host?.kind === 'runner' && host.pid !== null;
    const folder = this.folders.get(id);
    if (isServed && !folder) this.folders.set(id, new RequestFolder(this.host, id));
    if (host || !folder) return;
    folder.dispose();
    this.folders.delete(id);
    rmSync(join(this.host.paths.sessions, id), { recursive: true, force: true });
  }
}
