import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { JsonObject } from '../../platform/json';
import { wholeText, type Delivery } from '../../protocol/mail';
import type { Grants } from '../agent';
import type * as Bundle from './connection';

/** Where an agent departs from the protocol, or adds to it. */
export interface Quirks {
  /** A second prompt steers some agents, and cancels the turn of others. */
  steer?: 'second prompt' | { method: string; field: string };
  fork?: { method: string; params(sessionId: string, cwd: string): JsonObject; field: string };
  promptMeta?: JsonObject;
  /** It ends a turn that has failed like any other, with a last piece of text like this. */
  failureText?: RegExp;
  /** The method by which it asks a person questions. */
  questions?: string;
  /** Its arguments name the model and effort, which it may not offer as options. */
  takesAsArguments?: boolean;
  /** Our MCP server reaches it another way. */
  hasOwnMcp?: boolean;
  /** We can read no transcript of its own, so we write one. */
  needsTranscript?: boolean;
}

export const connectAcp = ({ runtime }: Grants, handlers: Bundle.AcpHandlers): Bundle.AcpConnection =>
  (createRequire(join(runtime, 'acp.js'))('./acp.js') as typeof Bundle).connectAcp(handlers);

export const promptOf = (sessionId: string, delivery: Delivery, { promptMeta }: Quirks): JsonObject => ({
  sessionId,
  prompt: [
    { type: 'text', text: wholeText(delivery) },
    ...delivery.images.map(({ mediaType, data }) => ({ type: 'image', mimeType: mediaType, data })),
  ],
  _meta: promptMeta,
});
