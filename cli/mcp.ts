import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  ListToolsResultSchema,
  type CallToolResult,
} from '@modelcontextprotocol/sdk/types.js';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson, type JsonObject } from '../extension/platform/json';
import { ownRuntime } from '../extension/platform/runtime';
import { askCommand } from '../extension/protocol/askCommand';
import { call } from '../extension/protocol/call';
import type { Origin } from '../extension/protocol/command';
import { asUserError, EXIT, noWindow, sessionEnded } from '../extension/protocol/errors';
import { isInsideSession } from '../extension/protocol/variables';
import { VERSION } from '../extension/protocol/version';
import { connectTo, newId, origin } from './origin';

// `vela mcp`. Like the shell's client it only carries requests: the server declares and runs the tools.

/** Clients give up on a call that stays silent. */
const PROGRESS_MS = 10_000;

const vela = connectTo();
const mcp = new Server({ name: 'vela', version: VERSION }, { capabilities: { tools: {} } });
let own: Promise<Origin> | undefined;

/** A client that is no session of ours, such as VS Code's chat, gets a plain one for as long as this process lives. */
function callerOrigin(): Promise<Origin> {
  if (isInsideSession(process.env)) return Promise.resolve(origin());
  const name = mcp.getClientVersion()?.name ?? 'MCP client';
  return (own ??= call(vela, 'shells.begin', { id: newId(), origin: origin(), name }).then(
    ({ env }) => ({ ...origin(), env }),
    (error: unknown) => ((own = undefined), Promise.reject(asUserError(error))),
  ));
}

const result = (text: string, isError: boolean): CallToolResult => ({
  content: [{ type: 'text', text: text.trim() }],
  isError,
});

async function callTool(name: string, toolInput: JsonObject, abort: AbortSignal): Promise<CallToolResult> {
  const request = { ...(await callerOrigin()), id: newId(), command: name, args: [], toolInput, startedAt: Date.now() };
  let printed = '';
  const frame = await askCommand(vela, request, { abort, onProgress: ({ out, err }) => (printed += out + err) });
  if (frame.type !== 'exit')
    return result(frame.type === 'need-terminal' ? noWindow().message : 'The text is empty.', true);
  // After `vela stop`, the next call begins a session anew.
  if (frame.err.includes(sessionEnded().message)) own = undefined;
  return result(printed + frame.out + frame.err, frame.code !== EXIT.ok);
}

mcp.setRequestHandler(ListToolsRequestSchema, () =>
  ListToolsResultSchema.parse({ tools: parseJson(readFileSync(join(ownRuntime().folder, 'tools.json'), 'utf8')) }),
);

mcp.setRequestHandler(CallToolRequestSchema, ({ params }, { signal, sendNotification }) => {
  const progressToken = params._meta?.progressToken;
  let progress = 0;
  const timer = setInterval(() => {
    if (progressToken !== undefined)
      void sendNotification({ method: 'notifications/progress', params: { progressToken, progress: ++progress } });
  }, PROGRESS_MS);
  return callTool(params.name, params.arguments ?? {}, signal)
    .catch((error: unknown) => result(asUserError(error).message, true))
    .finally(() => clearInterval(timer));
});

// Jobs and their waiters' absence are the server's to deal with.
process.stdin.on('end', () => process.exit());
void mcp.connect(new StdioServerTransport());
