import { plainText, withoutEscapes } from '../platform/plainText';
import { TAIL_BYTES } from '../protocol/jobFiles';

export const TAIL_LINES = 2000;

/** Output as a terminal would have left it: a line that was drawn over counts once. */
export const outputText = (bytes: Buffer): string =>
  plainText(
    withoutEscapes(bytes.toString())
      .split('\n')
      .map((line) => line.split('\r').findLast(Boolean) ?? '')
      .join('\n'),
  );

/** The last lines, within a size. A character that the cut has broken is left out. */
export function lastLines(text: string, lines: number, maxBytes = TAIL_BYTES): string {
  const kept = text
    .split(/(?<=\n)/)
    .slice(-lines)
    .join('');
  const bytes = Buffer.from(kept);
  return (bytes.length > maxBytes ? bytes.subarray(-maxBytes).toString() : kept).replace(/^\ufffd{1,3}/, '');
}
