import { asObject, asObjects, type JsonObject } from '../../platform/json';
import { inputText } from '../content';
import { changedLines, linesOf } from '../edits';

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
    ...changedLines(edit.old_string, edit.new_string),
  ]);
  return [path, ...hunks].join('\n');
}
