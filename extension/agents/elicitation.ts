import { asObject, asObjects, asString, asStrings, type JsonObject } from '../platform/json';
import type { Card, CardAnswer, Option } from '../protocol/chat';

/** A card, and the agent's form of an answer to it. */
export interface Asking {
  card: Card;
  respond(answer: CardAnswer): JsonObject;
}

export const ALLOW = { id: 'allow', label: 'Allow' };
export const DENY = { id: 'deny', label: 'Deny' };
export const SUBMIT = { id: 'submit', label: 'Submit' };
export const SKIP = { id: 'skip', label: 'Skip' };

export const newCard = (fields: Pick<Card, 'id' | 'kind' | 'title' | 'choices'> & Partial<Card>): Card => ({
  body: '',
  questions: [],
  takesFeedback: false,
  ...fields,
});

/** Both agents give a question's options so, and want the label back. */
export const labelledOptions = (options: unknown): Option[] =>
  asObjects(options).map(({ label, description }) => ({
    id: String(label),
    label: String(label),
    description: asString(description),
  }));

function optionsOf(field: JsonObject): Option[] {
  if (field.type === 'array') return optionsOf(asObject(field.items));
  const plain = field.type === 'boolean' ? ['true', 'false'] : asStrings(field.enum);
  const titled = asObjects(field.oneOf ?? field.anyOf);
  return [
    ...plain.map((id) => ({ id, label: id })),
    ...titled.map((each) => ({ id: String(each.const), label: String(each.title ?? each.const) })),
  ];
}

function valueOf({ type }: JsonObject, given: string[]): unknown {
  if (type === 'array') return given;
  if (type === 'boolean') return given[0] === 'true';
  return type === 'number' || type === 'integer' ? Number(given[0]) : given[0];
}

/** An MCP server's request for a person's input. With no fields it is a plain yes or no. */
export function elicitation(id: string, server: unknown, { message, url }: JsonObject, schema: unknown): Asking {
  const fields = Object.entries(asObject(asObject(schema).properties)).map(
    ([name, field]) => [name, asObject(field)] as const,
  );
  const isForm = fields.length > 0;
  const card = newCard({
    id,
    kind: isForm ? 'question' : 'permission',
    title: asString(message) ?? 'Go on?',
    reason: `From the MCP server ${String(server)}`,
    body: asString(url) ?? '',
    choices: isForm ? [SUBMIT, SKIP] : [ALLOW, DENY],
    questions: fields.map(([name, field]) => ({
      id: name,
      header: asString(field.title) ?? name,
      text: asString(field.description) ?? '',
      options: optionsOf(field),
      multiple: field.type === 'array',
      secret: false,
    })),
  });
  return {
    card,
    respond({ choice, answers = {} }) {
      if (choice !== card.choices[0]?.id) return { action: 'decline' };
      const given = fields.flatMap(([name, field]) =>
        answers[name]?.length ? [[name, valueOf(field, answers[name])]] : [],
      );
      return { action: 'accept', content: Object.fromEntries(given) as JsonObject };
    },
  };
}
