import { asObject, asString, parseJson } from '../platform/json';
import type { CommandRequest } from './command';
import { UserError } from './errors';
import { exchange, type Server } from './exchange';
import { isLastFrame, readFrame, type Frame } from './frames';
import type { JobOrder } from './jobFiles';

export interface Asking {
  onProgress?: (frame: Extract<Frame, { type: 'progress' }>) => void;
  onJobStarted?: (order: JobOrder) => void;
  abort?: AbortSignal;
  /** Another way to the server, for when a sandbox blocks the socket. */
  bypass?: (request: CommandRequest, onValue: (value: unknown) => boolean) => Promise<void>;
}

async function askOnce(server: Server, request: CommandRequest, { onProgress, abort, bypass }: Asking): Promise<Frame> {
  const answer: { last?: Frame; refusal?: string } = {};
  const onValue = (value: unknown): boolean => {
    const frame = readFrame(value);
    if (!frame) return (answer.refusal = asString(asObject(asObject(value).error).message)) !== undefined;
    if (frame.type === 'progress') onProgress?.(frame);
    return isLastFrame((answer.last = frame));
  };
  await exchange(server, '/v1/command', request, onValue, abort).catch((error: unknown) => {
    if (bypass && error instanceof UserError && error.code === 'sandbox') return bypass(request, onValue);
    throw error;
  });
  if (answer.refusal !== undefined || !answer.last)
    throw new UserError('refused', answer.refusal ?? 'The server gave no answer.');
  return answer.last;
}

/** Has the server run a command, and returns its last frame. A job that it orders is started from here. */
export async function askCommand(server: Server, request: CommandRequest, asking: Asking = {}): Promise<Frame> {
  const frame = await askOnce(server, request, asking);
  if (frame.type !== 'need-job') return frame;
  const [{ readOrder }, { startJob }] = await Promise.all([import('./jobFiles'), import('./startJob')]);
  const order = readOrder(parseJson(frame.text));
  startJob(server.paths, order, request);
  asking.onJobStarted?.(order);
  return askOnce(server, { ...request, jobStarted: true }, asking);
}
