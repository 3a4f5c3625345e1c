import type { IncomingMessage } from 'node:http';
import type * as z from 'zod/mini';
import { parseJson } from '../platform/json';
import { readAtMost } from '../platform/lines';
import { RequestId, type CommandRequest } from '../protocol/command';
import { badRequest } from '../protocol/errors';
import { MAX_REQUEST_BYTES } from '../protocol/frames';

export async function bodyOf(request: IncomingMessage): Promise<string> {
  const body = await readAtMost(request, MAX_REQUEST_BYTES);
  if (!body) throw badRequest(`it is over ${MAX_REQUEST_BYTES} bytes`);
  return body.toString();
}

export function parseRequest<T>(schema: z.ZodMiniType<T>, body: string): T {
  const value = parseJson(body || '{}');
  if (value === undefined) throw badRequest('it is not JSON');
  const checked = schema.safeParse(value);
  if (checked.success) return checked.data;
  const [issue] = checked.error.issues;
  const expected =
    issue && 'expected' in issue ? `must be of type ${issue.expected}` : 'has a value that is not allowed';
  throw badRequest(`${issue?.path.map(String).join('.') || 'its body'} ${expected}`);
}

/** A shim's NUL-ended fields: command, id, directory, pid, colour, `NAME=value` pairs, an empty field, the arguments. */
export function parseShimRequest(body: string): CommandRequest {
  const [command = '', id = '', cwd = '', pid, colour, ...rest] = body.split('\0').slice(0, -1);
  const divide = rest.indexOf('');
  if (divide === -1 || !RequestId.safeParse(id).success) throw badRequest('its fields are incomplete');
  const pairs = rest
    .slice(0, divide)
    .map((pair): [string, string] => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)]);
  const env = Object.fromEntries(pairs);
  return { id, command, cwd, pid: Number(pid), env, colour: Boolean(colour), args: rest.slice(divide + 1) };
}
