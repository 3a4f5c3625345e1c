import { ownDriver, ownReader } from './acp/own';
import type { Driver } from './agent';
import { claudeDriver } from './claude/drive';
import { claudeReader } from './claude/read';
import { codexDriver } from './codex/drive';
import { codexReader } from './codex/read';
import { copilotDriver } from './copilot/drive';
import { copilotReader } from './copilot/read';
import { grokDriver } from './grok/drive';
import { grokReader } from './grok/read';
import { kiroDriver } from './kiro/drive';
import { kiroReader } from './kiro/read';
import { opencodeDriver } from './opencode/drive';
import { opencodeReader } from './opencode/read';
import { ompDriver, piDriver } from './pi/drive';
import { ompReader, piReader } from './pi/read';
import type { Reader } from './reader';

/** The agents that we know how to start. The first is the default. */
export const drivers: readonly [Driver, ...Driver[]] = [
  claudeDriver,
  codexDriver,
  opencodeDriver,
  piDriver,
  ompDriver,
  copilotDriver,
  grokDriver,
  kiroDriver,
];

/** The agents whose history we can read. */
export const readers: readonly Reader[] = [
  claudeReader,
  codexReader,
  opencodeReader,
  piReader,
  ompReader,
  copilotReader,
  grokReader,
  kiroReader,
];

export const isKnownAgent = (name: string): boolean => drivers.some((driver) => driver.name === name);

/** Any name that we do not know is that of an ACP agent of the user's own. A plain shell has none. */
export const driverOf = (name: string | null): Driver | undefined =>
  name === null ? undefined : (drivers.find((driver) => driver.name === name) ?? ownDriver(name));
export const readerOf = (name: string | null): Reader | undefined =>
  name === null ? undefined : (readers.find((reader) => reader.name === name) ?? ownReader(name));
