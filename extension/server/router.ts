import type { IncomingMessage, ServerResponse } from 'node:http';
import { valid } from 'semver';
import * as z from 'zod/mini';
import { execute, failureFrame } from '../commands/execute';
import type { Host } from '../commands/host';
import { NotOwnerError } from '../platform/failures';
import { logFailure } from '../platform/log';
import { CommandRequest } from '../protocol/command';
import { asUserError, UserError } from '../protocol/errors';
import { HEARTBEAT_MS, isLastFrame, type Frame } from '../protocol/frames';
import { methods, type Method } from '../protocol/methods';
import { WindowState } from '../protocol/window';
import { handlers } from './methods';
import { bodyOf, parseRequest, parseShimRequest } from './requests';
import { answerBriefly, answerQuickly } from './shimAnswers';
import { feedWindow } from './windowFeed';

const Candidacy = z.object({
  version: z.string().check(z.refine((version) => valid(version) !== null)),
  host: z.enum(['editor', 'headless']),
});
export type Candidacy = z.infer<typeof Candidacy>;

const isMethod = (name: string): name is Method => Object.hasOwn(methods, name);

/** An answer of JSON lines. */
class Answer {
  readonly abort: AbortSignal;
  private heartbeat: NodeJS.Timeout | undefined;

  constructor(private readonly response: ServerResponse) {
    const controller = new AbortController();
    this.abort = controller.signal;
    response.setHeader('content-type', 'application/x-ndjson');
    response.on('close', () => {
      clearInterval(this.heartbeat);
      if (!response.writableEnded) controller.abort();
    });
  }

  keepAlive(): void {
    if (!this.abort.aborted) this.heartbeat = setInterval(() => this.response.write('\n'), HEARTBEAT_MS);
  }

  send(value: unknown): void {
    this.response.write(`${JSON.stringify(value)}\n`);
  }

  end(value: unknown, status = 200): void {
    clearInterval(this.heartbeat);
    if (!this.response.headersSent) this.response.statusCode = status;
    this.response.end(`${JSON.stringify(value)}\n`);
  }
}

/** The server's HTTP interface. Every request is answered, or else closed for the client to repeat elsewhere. */
export class Router {
  private openRequests = 0;
  private lastRequestAt = Date.now();

  constructor(
    private readonly host: Promise<Host>,
    private readonly yieldsTo: (candidate: Candidacy) => boolean,
  ) {
    host.catch(() => undefined); // each request reports it
  }

  get idleMs(): number {
    return this.openRequests > 0 ? 0 : Date.now() - this.lastRequestAt;
  }

  route(request: IncomingMessage, response: ServerResponse): void {
    if (request.url !== '/v1/follow') {
      this.openRequests++;
      response.on('close', () => {
        this.openRequests--;
        this.lastRequestAt = Date.now();
      });
    }
    const answer = new Answer(response);
    this.dispatch(request, response, answer).catch((error: unknown) => {
      if (error instanceof NotOwnerError || answer.abort.aborted) return void response.destroy();
      if (!(error instanceof UserError)) logFailure(error);
      const { code, message } = asUserError(error);
      answer.end({ error: { code, message } }, code === 'not-found' ? 404 : code === 'internal' ? 500 : 400);
    });
  }

  private async dispatch(request: IncomingMessage, response: ServerResponse, answer: Answer): Promise<void> {
    const body = await bodyOf(request);
    const route = request.method === 'POST' ? (request.url ?? '') : '';
    const method = route.replace('/v1/call/', '');
    if (route === '/v1/quick') return answerQuickly(await this.host, parseShimRequest(body), response, answer.abort);
    if (route === '/v1/brief') return answerBriefly(await this.host, parseShimRequest(body), response, answer.abort);
    if (route === '/v1/follow') return answer.send({ yielding: this.yieldsTo(parseRequest(Candidacy, body)) });
    if (route === '/v1/window') return this.window(parseRequest(WindowState, body), answer);
    answer.keepAlive();
    if (route === '/v1/command') return this.command(parseRequest(CommandRequest, body), answer);
    if (!isMethod(method))
      throw new UserError('not-found', `There is no ${request.method} ${request.url}. See docs/protocol.md.`);
    const handler = handlers[method] as (params: unknown, host: Host) => unknown;
    answer.end({ result: await handler(parseRequest<unknown>(methods[method].params, body), await this.host) });
  }

  private async command(request: CommandRequest, answer: Answer): Promise<void> {
    const send = (frame: Frame): void => (isLastFrame(frame) ? answer.end(frame) : answer.send(frame));
    const host = await this.host.catch((error: unknown) => send(failureFrame(request.command, error)));
    if (host) await execute(host, request, { send, abort: answer.abort });
  }

  private async window(state: WindowState, answer: Answer): Promise<void> {
    const host = await this.host;
    if (answer.abort.aborted) return;
    const feed = feedWindow(host, state, (event) => answer.send(event));
    answer.abort.addEventListener('abort', () => feed.dispose());
  }
}
