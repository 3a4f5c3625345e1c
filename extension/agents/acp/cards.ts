import { asObject, asObjects, asString, type JsonObject } from '../../platform/json';
import { contentText, inputText } from '../content';
import { changedLines } from '../edits';
import { elicitation, labelledOptions, newCard, SKIP, SUBMIT, type Asking } from '../elicitation';
import type { Quirks } from './protocol';

/** The first button agrees and the last declines, each just this once. */
const KINDS = ['allow_once', 'allow_always', 'reject_always', 'reject_once'];

/** A call's input as text: for an edit, the file and a diff. */
export function callInput({ content, rawInput }: JsonObject): string {
  const diffs = asObjects(content).filter(({ type }) => type === 'diff');
  const edits = diffs.map(({ path, oldText, newText }) =>
    [String(path), '@@', ...changedLines(oldText, newText)].join('\n'),
  );
  return edits.join('\n') || inputText(rawInput);
}

export const callOutput = ({ content }: JsonObject): string | undefined =>
  contentText(asObjects(content).map((each) => each.content)) || undefined;

function permission(id: string, { toolCall, options }: JsonObject, knownInput: string | undefined): Asking {
  const call = asObject(toolCall);
  const offered = asObjects(options).sort((a, b) => KINDS.indexOf(String(a.kind)) - KINDS.indexOf(String(b.kind)));
  const choices = offered.map(({ optionId, name }) => ({ id: String(optionId), label: String(name) }));
  return {
    card: newCard({
      id,
      kind: 'permission',
      title: asString(call.title) ?? 'Allow this?',
      body: callInput(call) || (knownInput ?? ''),
      choices,
    }),
    respond: ({ choice }) => ({ outcome: { outcome: 'selected', optionId: choice } }),
  };
}

function questions(id: string, params: JsonObject): Asking {
  const asked = asObjects(params.questions).map(({ question, options, multiSelect }) => ({
    ...{ id: String(question), header: '', text: String(question), secret: false },
    options: labelledOptions(options),
    multiple: multiSelect === true,
  }));
  return {
    card: newCard({ id, kind: 'question', title: 'The agent asks', questions: asked, choices: [SUBMIT, SKIP] }),
    respond: ({ choice, answers }) =>
      choice === SUBMIT.id ? { outcome: 'accepted', answers } : { outcome: 'cancelled' },
  };
}

/** The card for a request, and the answer if the turn ends before a person has given one. */
export function askingOf(
  id: string,
  method: string,
  params: JsonObject,
  quirks: Quirks,
  knownInput: string | undefined,
): (Asking & { cancelled: JsonObject }) | undefined {
  if (method === 'session/request_permission')
    return { ...permission(id, params, knownInput), cancelled: { outcome: { outcome: 'cancelled' } } };
  if (method === quirks.questions) return { ...questions(id, params), cancelled: { outcome: 'cancelled' } };
  if (method !== 'elicitation/create') return undefined;
  const asking = elicitation(id, '', params, params.requestedSchema);
  return { ...asking, card: { ...asking.card, reason: undefined }, cancelled: { action: 'cancel' } };
}
