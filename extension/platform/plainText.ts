/* eslint-disable no-control-regex -- control characters are the subject of this file */

const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
const HALF_A_PAIR = /[\ud800-\udbff]$/;

export const withoutEscapes = (text: string): string =>
  text.includes('\x1b') ? text.replace(ESCAPE_SEQUENCE, '') : text;

/** Text that a terminal can only print: no escape sequence, and no control character but tab and newline. */
export const plainText = (text: string): string => withoutEscapes(text).replace(/\r\n?/g, '\n').replace(CONTROL, '');

export function oneLine(text: string, maxLength: number): string {
  const line = plainText(text.trimStart().slice(0, maxLength * 8))
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > maxLength
    ? `${line
        .slice(0, maxLength - 1)
        .replace(HALF_A_PAIR, '')
        .trimEnd()}…`
    : line;
}

export const plural = (count: number, noun: string, many = `${noun}s`): string =>
  `${count.toLocaleString('en-US')} ${count === 1 ? noun : many}`;

export function ago(time: number, now = Date.now()): string {
  const minutes = Math.floor((now - time) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes}m ago`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)}h ago`;
  return minutes < 60 * 24 * 60 ? `${Math.floor(minutes / (24 * 60))}d ago` : new Date(time).toISOString().slice(0, 10);
}

/** 0.4 s, 12 s, 4 min, 4 min 10 s, 2 h 5 min. */
export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${ms < 9950 ? (ms / 1000).toFixed(1) : seconds} s`;
  const [whole, unit, part, smaller] =
    seconds < 3600
      ? [seconds / 60, 'min', seconds % 60, 's']
      : [seconds / 3600, 'h', Math.floor(seconds / 60) % 60, 'min'];
  return `${Math.floor(whole)} ${unit}${part ? ` ${part} ${smaller}` : ''}`;
}

/** 950, 12.3k, 4.5M. */
export function compact(exact: number): string {
  const count = Number(exact.toPrecision(3));
  const [size, unit] = count >= 1e9 ? [1e9, 'G'] : count >= 1e6 ? [1e6, 'M'] : count >= 1e3 ? [1e3, 'k'] : [1, ''];
  return `${Number((count / size).toPrecision(3))}${unit}`;
}

/** For comparing a text with an agent's record of it, which may be trimmed or wrapped. */
export const squeezed = (text: string): string => text.replace(/\s+/g, '');
