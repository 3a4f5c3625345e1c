import type { ServerResponse } from 'node:http';
import { execute } from '../commands/execute';
import type { Host } from '../commands/host';
import type { CommandRequest } from '../protocol/command';
import { EXIT } from '../protocol/errors';
import type { Frame } from '../protocol/frames';

type AnswerShim = (host: Host, request: CommandRequest, response: ServerResponse, abort: AbortSignal) => Promise<void>;

/** The shim can print one text and exit 0. For anything else it is refused, and hands over to the client. */
export const answerQuickly: AnswerShim = async (host, request, response, abort) => {
  const frames: Frame[] = [];
  await execute(host, request, { abort, only: 'isQuick', send: (frame) => frames.push(frame) });
  const [frame] = frames;
  if (frame?.type === 'exit' && frame.code === EXIT.ok && frame.out && !frame.err)
    response.setHeader('content-type', 'text/plain').end(frame.out);
  else response.writeHead(409).end();
};

const marked = (stream: string, text: string): string => text.replace(/([^\n]*)\n|([^\n]+)$/g, `${stream}$1$2\n`);

/** In lines that a shell can take apart as they come. What needs more than that ends with no exit code. */
export const answerBriefly: AnswerShim = async (host, request, response, abort) => {
  response.setHeader('content-type', 'text/plain');
  function send(frame: Frame): void {
    if ('out' in frame) response.write(marked('1', frame.out) + marked('2', frame.err));
    if (frame.type === 'exit') response.write(`x${frame.code}\n`);
  }
  await execute(host, request, { abort, only: 'isBrief', send });
  response.end();
};
