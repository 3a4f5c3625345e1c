import { definedVariables } from '../extension/platform/environment';
import { dataFolder, Paths } from '../extension/platform/paths';
import type { Origin } from '../extension/protocol/command';
import { noCurrentFolder } from '../extension/protocol/errors';
import type { Server } from '../extension/protocol/exchange';

export const connectTo = (): Server => ({ paths: new Paths(dataFolder(process.env)), startOnDemand: true });

/** It only has to differ from other requests', so it is not worth loading `node:crypto` for. */
export const newId = (): string =>
  [Date.now(), process.pid, Math.floor(Math.random() * 2 ** 52)].map((part) => part.toString(36)).join('-');

export function origin(): Origin {
  try {
    return { cwd: process.cwd(), env: definedVariables(process.env), pid: process.pid };
  } catch {
    throw noCurrentFolder();
  }
}
