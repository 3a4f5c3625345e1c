import { client, PROTOCOL_VERSION, RequestError, type AnyMessage } from '@agentclientprotocol/sdk';
import { asObject, asString, type JsonObject } from '../../platform/json';
import { VERSION } from '../../protocol/version';

// A bundle of its own, so that only the runners of ACP agents load the SDK.

export interface AcpHandlers {
  write: (message: JsonObject) => void;
  onNotification: (method: string, params: JsonObject) => void;
  /** `undefined` for a method that we do not have. */
  onRequest: (method: string, params: JsonObject, abort: AbortSignal) => Promise<JsonObject> | undefined;
}

export interface AcpConnection {
  /** A message from the agent. */
  take(message: JsonObject): void;
  initialize(): Promise<JsonObject>;
  request(method: string, params: JsonObject): Promise<JsonObject>;
  notify(method: string, params: JsonObject): Promise<void>;
}

/** Agents put the words that matter into an error's data. */
function explained(error: unknown): never {
  const { message, data } = asObject(error);
  const detail = asString(data) ?? asString(asObject(data).message ?? asObject(data).details);
  throw new Error([asString(message), detail].filter(Boolean).join(': '));
}

export function connectAcp({ write, onNotification, onRequest }: AcpHandlers): AcpConnection {
  let incoming: ReadableStreamDefaultController<AnyMessage>;
  const { agent } = client({ name: 'vela-sessions' })
    .onNotification('*', ({ method, params }) => onNotification(method, asObject(params)))
    .onRequest(
      '*',
      ({ method, params, signal }) =>
        onRequest(method, asObject(params), signal) ?? Promise.reject(RequestError.methodNotFound(method)),
    )
    .connect({
      readable: new ReadableStream({ start: (controller) => void (incoming = controller) }),
      writable: new WritableStream({ write: (message) => write(asObject(message)) }),
    });
  const request = (method: string, params: JsonObject): Promise<JsonObject> =>
    agent.request(method, params).then(asObject, explained);
  return {
    request,
    take: (message) => void (message.jsonrpc && incoming.enqueue(message as AnyMessage)),
    notify: (method, params) => agent.notify(method, params),
    // The agent keeps to its own files and terminals, and so to its own sandbox.
    initialize: () =>
      request('initialize', {
        protocolVersion: PROTOCOL_VERSION,
        clientInfo: { name: 'vela-sessions', version: VERSION },
        clientCapabilities: { elicitation: { form: {} } },
      }),
  };
}
