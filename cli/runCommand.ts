import { errorCode } from '../extension/platform/failures';
import { asObject, asString } from '../extension/platform/json';
import type { CommandRequest } from '../extension/protocol/command';
import { EXIT, UserError } from '../extension/protocol/errors';
import { exchange, type Server } from '../extension/protocol/exchange';
import { isLastFrame, readFrame, type Frame } from '../extension/protocol/frames';
import { print } from './exit';
import { connectTo, newId, origin } from './origin';

/** Prints the answer, and returns its last frame. */
async function ask(server: Server, request: CommandRequest): Promise<Frame> {
  const answer: { last?: Frame; refusal?: string } = {};
  const onValue = (value: unknown): boolean => {
    const frame = readFrame(value);
    if (!frame) return (answer.refusal = asString(asObject(asObject(value).error).message)) !== undefined;
    if ('out' in frame) {
      print('stdout', frame.out);
      print('stderr', frame.err);
    }
    return isLastFrame((answer.last = frame));
  };
  try {
    await exchange(server, '/v1/command', request, onValue);
  } catch (error) {
    if (errorCode(error) !== 'sandbox') throw error;
    await (await import('./fileRoute')).exchangeByFile(server.paths, request, onValue);
  }
  if (answer.refusal !== undefined || !answer.last)
    throw new UserError('refused', answer.refusal ?? 'The server gave no answer.');
  return answer.last;
}

/** Has the server run a command. The client only carries bytes: parsing and formatting happen there. */
export async function runCommand(
  command: string,
  args: string[],
  attach?: (session: string) => Promise<number>,
): Promise<number> {
  const { isatty } = process.getBuiltinModule('node:tty');
  const server = connectTo();
  const request: CommandRequest = {
    ...origin(),
    id: newId(),
    command,
    args,
    startedAt: Date.now() - Math.round(process.uptime() * 1000),
    colour: isatty(1) && !process.env.NO_COLOR,
    interactive: isatty(0) && isatty(2),
  };
  for (;;) {
    const frame = await ask(server, request);
    if (frame.type === 'exit') return frame.code;
    if (frame.type === 'need-terminal') return attach ? attach(frame.text) : EXIT.failure;
    const prompts = await import('./prompts');
    if (frame.type === 'need-answer') request.answer = await prompts.askYesOrNo(frame.text);
    else Object.assign(request, { stdin: await prompts.readStdin(), interactive: false, startedAt: Date.now() });
  }
}
