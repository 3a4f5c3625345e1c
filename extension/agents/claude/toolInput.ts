import { diffArrays } from 'diff';
import { asObject, asObjects, asString } from '../../platform/json';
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

/** A call's input as text: for an edit, the file and a diff. */
export function toolInput(tool: unknown, input: unknown): string {
  const { file_path: path, content, edits } = asObject(input);
  if (typeof path !== 'string') return inputText(input);
  if (tool === 'Write') return `${path}\n@@\n+${linesOf(content).join('\n+')}`;
  if (tool !== 'Edit' && tool !== 'MultiEdit') return inputText(input);
  const hunks = asObjects(edits ?? [input]).flatMap((edit) => [
    edit.replace_all ? '@@ at every occurrence' : '@@',
    ...changedLines(linesOf(edit.old_string), linesOf(edit.new_string)),
  ]);
  return [path, ...hunks].join('\n');
}
