import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '../platform/environment';
import { parseJson } from '../platform/json';
import type { Paths } from '../platform/paths';
import { Signal, type Disposable } from '../platform/signal';
import { askCommand } from '../protocol/askCommand';
import { EXIT } from '../protocol/errors';
import type { Method, Params, Result } from '../protocol/methods';
import { post } from '../protocol/post';
import type { WindowEvent, WindowState } from '../protocol/window';
import { loadSchemas } from './loadSchemas';

const FIRST_RETRY_MS = 10;
const LAST_RETRY_MS = 1000;

/** This window's link to whichever server is the owner. */
export class Connection implements Disposable {
  /** Each new server begins with `hello`. */
  readonly events = new Signal<WindowEvent>();
  private readonly closing = new AbortController();

  constructor(readonly paths: Paths) {}

  call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    return loadSchemas().call({ paths: this.paths, startOnDemand: false }, method, params);
  }

  /** Runs a `vela` subcommand as the shell would, and returns its JSON: with `mayFail`, also that of one that failed. */
  async run(
    command: string,
    args: string[],
    { env = {}, onNote, mayFail }: { env?: Environment; onNote?: (text: string) => void; mayFail?: boolean } = {},
  ): Promise<unknown> {
    const request = { id: randomUUID(), command, args: ['--json', ...args], cwd: this.paths.home, env };
    const last = await askCommand({ paths: this.paths, startOnDemand: false }, request, {
      onProgress: ({ err }) => onNote?.(err.trim()),
    });
    if (last.type !== 'exit') throw new Error(`The server did not run "${command}".`);
    if (last.code !== EXIT.ok && !(mayFail && last.out)) throw new Error(last.err.replace(`${command}: `, '').trim());
    return parseJson(last.out);
  }

  async stayConnected(state: () => WindowState): Promise<void> {
    const abort = this.closing.signal;
    let delayMs = FIRST_RETRY_MS;
    const take = (value: unknown): void => {
      // A newer server may send kinds of event that this version has no use for.
      const event = loadSchemas().WindowEvent.safeParse(value).data;
      if (!event) return;
      delayMs = FIRST_RETRY_MS;
      this.events.emit(event);
    };
    await sleep(0); // after activation
    while (!abort.aborted) {
      // Servers come and go as a matter of course, and this window's own reports why it cannot serve.
      await post(this.paths, this.paths.serverSocket, '/v1/window', state(), take, { silenceLimitMs: 0, abort }).catch(
        () => undefined,
      );
      await sleep(delayMs);
      delayMs = Math.min(delayMs * 1.2, LAST_RETRY_MS);
    }
  }

  dispose(): void {
    this.closing.abort();
  }
}
