import { askCommand, type Asking } from '../extension/protocol/askCommand';
import type { CommandRequest } from '../extension/protocol/command';
import { EXIT } from '../extension/protocol/errors';
import { pidNamespace, type JobOrder } from '../extension/protocol/jobFiles';
import { REQUEST_VARIABLE } from '../extension/protocol/variables';
import { print } from './exit';
import { connectTo, newId, origin } from './origin';

const INTERRUPTED = 130;

function show({ out, err }: { out: string; err: string }): void {
  print('stdout', out);
  print('stderr', err);
}

function sayThatItGoesOn({ label }: JobOrder): void {
  process.once('SIGINT', () => {
    print('stderr', `\nvrun: "${label}" goes on. End it with: vrun --kill '${label}'\n`);
    process.exit(INTERRUPTED);
  });
}

/** Has the server run a command. The client only carries bytes: parsing and formatting happen there. */
export async function runCommand(
  command: string,
  args: string[],
  attach?: (session: string) => Promise<number>,
): Promise<number> {
  const { isatty } = process.getBuiltinModule('node:tty');
  const server = connectTo();
  const id = process.env[REQUEST_VARIABLE] || newId();
  // Or else an agent that this command starts would give every message of its own this id.
  Reflect.deleteProperty(process.env, REQUEST_VARIABLE);
  const request: CommandRequest = {
    ...origin(),
    id,
    command,
    args,
    startedAt: Date.now() - Math.round(process.uptime() * 1000),
    colour: isatty(1) && !process.env.NO_COLOR,
    interactive: isatty(0) && isatty(2),
    pidNamespace: pidNamespace(),
  };
  const asking: Asking = {
    onProgress: show,
    onJobStarted: sayThatItGoesOn,
    bypass: async (...sent) => (await import('./fileRoute')).exchangeByFile(server.paths, ...sent),
  };
  for (;;) {
    const frame = await askCommand(server, request, asking);
    if (frame.type === 'exit') return (show(frame), frame.code);
    if (frame.type === 'need-terminal') return attach ? attach(frame.text) : EXIT.failure;
    const prompts = await import('./prompts');
    if (frame.type === 'need-answer') request.answer = await prompts.askYesOrNo(frame.text);
    else Object.assign(request, { stdin: await prompts.readStdin(), interactive: false, startedAt: Date.now() });
  }
}
