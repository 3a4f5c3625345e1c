import * as z from 'zod/mini';
import { UserError } from './errors';
import { exchange, type Server } from './exchange';
import { methods, type Method, type Params, type Result } from './methods';

export const Failure = z.object({ error: z.object({ code: z.string(), message: z.string() }) });
const Reply = z.union([Failure, z.object({ result: z.unknown() })]);

export async function call<M extends Method>(server: Server, method: M, params: Params<M>): Promise<Result<M>> {
  let received: unknown;
  await exchange(server, `/v1/call/${method}`, params, (value) => (received = value) !== undefined);
  const reply = Reply.parse(received);
  if ('error' in reply) throw new UserError(reply.error.code, reply.error.message);
  return methods[method].result.parse(reply.result) as Result<M>;
}
