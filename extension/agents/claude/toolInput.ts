import { diffArrays } from 'diff';
import { asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import { inputText } from '../content';

/** Past this many changed lines, finding what two texts share takes longer than it is worth. */
const MAX_EDIT_LENGTH = 200;

const linesOf = (text: unknown): string[] => (text ? (asString(text)?.replace(/\n$/, '').split('\n') ?? []) : []);

function changedLines(before: string[], after: string[]): string[] {
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDIT_LENGTH }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  return parts.flatMap(({ value, added, removed }) => value.map((line) => (added ? '+' : removed ? '-' : ' ') + line));
}

const questionText = ({ question, options }: JsonObject): string =>
  [question, ...asObjects(options).map(({ label, description }) => `- ${String(label)}: ${String(description)}`)].join(
    '\n',
  );

/** A call's input as text: for an edit, the file and a diff. */
export function toolInput(tool: unknown, input: unknown): string {
  const { file_path: path, content, edits, questions } = asObject(input);
  if (tool === 'AskUserQuestion') return asObjects(questions).map(questionText).join('\n');
  if (typeof path !== 'string') return inputText(input);
  if (tool === 'Write') return `${path}\n@@\n+${linesOf(content).join('\n+')}`;
  if (tool !== 'Edit' && tool !== 'MultiEdit') return inputText(input);
  const hunks = asObjects(edits ?? [input]).flatMap((edit) => [
    edit.replace_all ? '@@ at every occurrence' : '@@',
    ...changedLines(linesOf(edit.old_string), linesOf(edit.new_string)),
  ]);
  return [path, ...hunks].join('\n');
}
