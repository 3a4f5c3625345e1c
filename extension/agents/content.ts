import { asObjects, asString, isObject } from '../platform/json';

/** JSON can be parsed at any depth, but printed only as deep as the stack goes. */
function asText(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return '[nested too deeply to keep]';
  }
}

/** Fields that say what a call does. The first that is present leads the call's text, and so its one-line form. */
const SUBJECTS = ['command', 'cmd', 'file_path', 'filePath', 'path', 'pattern', 'query', 'url', 'description'];
const IMAGE_TYPE = /^(input_|local_)?image(_url)?$/i;

/** The text of a message or result, given as a string or as the blocks that every model API uses. */
export function contentText(content: unknown): string {
  if (typeof content === 'string') return content;
  return asObjects(content)
    .flatMap((block) => asString(block.text) ?? (IMAGE_TYPE.test(asString(block.type) ?? '') ? '[image]' : []))
    .join('\n');
}

/** A tool's input as readable lines. JSON would escape the newlines and quotes that people search around. */
export function inputText(input: unknown): string {
  if (!isObject(input)) return asString(input) ?? (input === undefined ? '' : asText(input));
  const subject = SUBJECTS.find((name) => typeof input[name] === 'string');
  const lines = subject ? [String(input[subject])] : [];
  for (const [name, value] of Object.entries(input))
    if (name !== subject) lines.push(`${name}: ${asString(value) ?? asText(value)}`);
  return lines.join('\n');
}

/** Epoch milliseconds from an ISO date, or from a count of seconds or milliseconds. */
export function timeOf(value: unknown): number | undefined {
  const time = typeof value === 'number' ? (value < 1e11 ? value * 1000 : value) : Date.parse(asString(value) ?? '');
  return time > 0 && time < 1e14 ? Math.round(time) : undefined;
}

export const sumOf = (...counts: unknown[]): number =>
  counts.reduce<number>((total, count) => total + (typeof count === 'number' ? count : 0), 0);
