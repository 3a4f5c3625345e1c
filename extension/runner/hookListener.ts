import { createServer, type IncomingMessage, type Server } from 'node:http';
import { errorMessage } from '../platform/failures';
import { asObject, parseJson, type JsonObject } from '../platform/json';
import { readAtMost } from '../platform/lines';
import type { Paths } from '../platform/paths';
import { listenOn } from '../protocol/sockets';

const MAX_PAYLOAD_BYTES = 16 * 1024 * 1024;

/**
 * Takes hook payloads, posted to `/<pid of the process that ran the hook>`.
 * The first pid is the agent's. Any other belongs to an agent nested in it that was handed the same hooks.
 */
export async function listenForHooks(
  paths: Paths,
  launchId: string,
  onHook: (payload: JsonObject) => Promise<JsonObject | undefined>,
): Promise<Server> {
  let agent: string | undefined;
  async function take(request: IncomingMessage): Promise<JsonObject | undefined> {
    const body = await readAtMost(request, MAX_PAYLOAD_BYTES);
    agent ??= request.url;
    return body && request.url === agent ? onHook(asObject(parseJson(body.toString()))) : undefined;
  }
  // The agent waits for the answer, which keeps its hooks in order.
  const server = createServer((request, response) => {
    void take(request)
      .catch((error: unknown) => console.error(`A hook was not read: ${errorMessage(error)}`))
      .then((answer) =>
        response.writeHead(200, { connection: 'close' }).end(answer ? `${JSON.stringify(answer)}\n` : ''),
      );
  });
  await listenOn(server, paths, paths.hookSocket(launchId));
  return server;
}
