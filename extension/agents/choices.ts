import { withoutEscapes } from '../platform/plainText';
import { unsupportedChoice } from '../protocol/errors';
import type { Agent, Choices } from './agent';

const MAX_NAMED = 30;

export function checkAmong({ title }: Agent, what: string, value: string | null, offered: string[]): void {
  const named = offered.length > MAX_NAMED ? [...offered.slice(0, MAX_NAMED), 'and more'] : offered;
  if (value !== null && !offered.includes(value)) throw unsupportedChoice(title, what, value, named);
}

export function checkLevels(
  agent: Agent,
  { effort, permissionMode }: Choices,
  efforts: string[],
  /** With none, the agent says which it has once it has started. */
  modes: string[] | undefined,
): void {
  checkAmong(agent, 'effort', effort, efforts);
  if (modes) checkAmong(agent, 'permission mode', permissionMode, modes);
}

/** What a pattern's groups take from each line of a listing, joined by slashes. */
export const listed = (listing: string, line: RegExp): string[] =>
  withoutEscapes(listing)
    .split(/\r?\n/)
    .flatMap((each) => line.exec(each)?.slice(1).join('/') ?? []);
