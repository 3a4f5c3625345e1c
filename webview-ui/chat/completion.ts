import type { ChatState, Option } from '../../extension/protocol/chat';
import { CHAT_COMMANDS } from '../../extension/protocol/typedLine';

/** A word that can be completed, with its `@`, `/` or `$`. */
export interface Word {
  start: number;
  end: number;
  /** As far as the caret. */
  typed: string;
}

/** A command counts only at the very start; a file or a skill anywhere, except in a shell command. */
export function wordAt(text: string, caret: number): Word | undefined {
  const before = text.slice(0, caret);
  const start = Math.max(...[' ', '\n', '\t'].map((space) => before.lastIndexOf(space))) + 1;
  const typed = before.slice(start);
  const counts = typed.startsWith('/') ? start === 0 : /^[@$]/.test(typed) && !text.startsWith('!');
  return counts ? { start, end: caret + text.slice(caret).search(/\s|$/), typed } : undefined;
}

/** An option's id is what it puts into the text. */
export function commandOptions(typed: string, agents: ChatState['commands']): Option[] {
  const wanted = typed.slice(1).toLowerCase();
  const all = [...CHAT_COMMANDS, ...agents];
  const rank = (name: string): number => (name === typed ? 0 : name.toLowerCase().startsWith(wanted, 1) ? 1 : 2);
  return all
    .filter(({ name }) => name[0] === typed[0] && name.toLowerCase().includes(wanted))
    .filter(({ name }, at, found) => found.findIndex((each) => each.name === name) === at)
    .sort((a, b) => rank(a.name) - rank(b.name))
    .map(({ name, description }) => ({ id: name, label: name, description }));
}

export function fileOption(path: string): Option {
  const cut = path.lastIndexOf('/');
  const id = /\s/.test(path) ? `@"${path}"` : `@${path}`;
  return { id, label: path.slice(cut + 1), description: path.slice(0, Math.max(0, cut)) };
}

export function complete(text: string, { start, end }: Word, option: Option): { text: string; caret: number } {
  const head = `${text.slice(0, start)}${option.id} `;
  return { text: head + text.slice(end).replace(/^ /, ''), caret: head.length };
}
