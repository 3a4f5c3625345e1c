import type { Driver } from './agent';
import { claudeDriver } from './claude/drive';
import { claudeReader } from './claude/read';
import { codexDriver } from './codex/drive';
import { codexReader } from './codex/read';
import { copilotReader } from './copilot/read';
import { grokReader } from './grok/read';
import { kiroReader } from './kiro/read';
import { opencodeReader } from './opencode/read';
import { ompReader, piReader } from './pi/read';
import type { Reader } from './reader';

/** The agents that we can start. The first is the default. */
export const drivers: readonly [Driver, ...Driver[]] = [claudeDriver, codexDriver];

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

export const driverOf = (name: string | null): Driver | undefined => drivers.find((driver) => driver.name === name);
export const readerOf = (name: string | null): Reader | undefined => readers.find((reader) => reader.name === name);
