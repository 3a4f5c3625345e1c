import { diffArrays } from 'diff';
import { asString } from '../platform/json';

/** Past this many changed lines, finding what two texts share takes longer than it is worth. */
const MAX_EDIT_LENGTH = 200;

export const linesOf = (text: unknown): string[] =>
  text ? (asString(text)?.replace(/\n$/, '').split('\n') ?? []) : [];

/** The lines of a hunk that turns one text into the other. */
export function changedLines(oldText: unknown, newText: unknown): string[] {
  const [before, after] = [linesOf(oldText), linesOf(newText)];
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDIT_LENGTH }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  return parts.flatMap(({ value, added, removed }) => value.map((line) => (added ? '+' : removed ? '-' : ' ') + line));
}
