import { plainText } from '../platform/plainText';
import type { Reading, ShownMessage } from '../protocol/conversation';
import { shortId } from '../protocol/wording';
import type { Style } from './style';

const indented = (text: string): string => plainText(text).trimEnd().replace(/^/gm, '    ');

const senderOf = (from: ShownMessage['from']): string =>
  from ? `, from ${from.name} (${from.agent ?? 'shell'}, ${shortId(from.id)})` : '';

export function messageText({ index, role, text, from, input, result }: ShownMessage, style: Style): string {
  if (role !== 'tool')
    return `${style(role === 'user' ? 'cyan' : 'green', `[${index}] ${role}${senderOf(from)}`)}\n${plainText(text).trimEnd()}`;
  const line = `${style('dim', `[${index}] tool`)} ${text}`;
  if (input === undefined) return line;
  return `${line}\n${style('dim', '  input:')}\n${indented(input)}\n${style('dim', '  result:')}\n${indented(result ?? '(none recorded)')}`;
}

/** A fence longer than any run of backticks in the text, so that the text cannot close it. */
function fenced(text: string): string {
  const fence = '`'.repeat((text.match(/`{3,}/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2) + 1);
  return `${fence}\n${plainText(text).trimEnd()}\n${fence}`;
}

const literal = (text: string): string => plainText(text).replace(/[\\`*_[\]<>#|~&]/g, '\\$&');

function messageMarkdown({ index, role, text, from, input, result }: ShownMessage): string {
  if (role !== 'tool')
    return `## ${role === 'user' ? 'User' : 'Assistant'} [${index}]${literal(senderOf(from))}\n\n${plainText(text).trimEnd()}`;
  return [`**Tool [${index}]** ${literal(text)}`, input && fenced(input), result && fenced(result)]
    .filter(Boolean)
    .join('\n\n');
}

export function asMarkdown({ session, messages, problem }: Reading): string {
  const facts = [
    `Agent: ${session.agent}`,
    `Directory: ${literal(session.cwd)}`,
    `Session: ${session.id}`,
    problem && `Incomplete: ${literal(problem)}`,
  ];
  const head = facts
    .filter(Boolean)
    .map((fact) => `- ${fact}`)
    .join('\n');
  return `${[`# ${literal(session.name)}`, head, ...messages.map(messageMarkdown)].join('\n\n')}\n`;
}
