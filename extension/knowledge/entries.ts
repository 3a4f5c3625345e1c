import * as z from 'zod/mini';
import { parseJson } from '../platform/json';
import { oneLine, plainText } from '../platform/plainText';
import { invalidMemory, invalidReview } from '../protocol/errors';
import type { Document } from './markdown';

// What a memory says, and how that is read from a person's Markdown and from an agent's answer.

export interface Entry {
  title: string;
  body: string;
  tags: string[];
}

export interface Proposal extends Entry {
  /** Of the entry that it replaces. */
  id: string | undefined;
  messages: number[];
}

const TITLE_LENGTH = 200;
const MAX_BODY_LENGTH = 100_000;
export const MAX_PROPOSALS = 20;

const tidy = ({ title, body, tags }: Entry): Entry => ({
  title: oneLine(title, TITLE_LENGTH),
  body: plainText(body).replace(/^\n+/, '').trimEnd(),
  tags: [
    ...new Set(
      tags.map((tag) =>
        plainText(tag)
          .replace(/^[\s#]+|\s+$/g, '')
          .replace(/[\s,]+/g, '-'),
      ),
    ),
  ].filter(Boolean),
});

// Quoted as JSON, which YAML reads too.
export const asMarkdown = ({ title, body, tags }: Entry): string =>
  `---\ntags: [${tags.map((tag) => JSON.stringify(tag)).join(', ')}]\n---\n\n# ${title}\n\n${body}\n`;

/** The first line is the title, as it was typed. */
export function entryFrom({ text, properties, declaredTags: tags, problem }: Document): Entry {
  if (problem) throw invalidMemory(problem);
  const [first = '', ...rest] = text.trimStart().split('\n');
  const entry =
    typeof properties.title === 'string'
      ? tidy({ title: properties.title, body: text, tags })
      : tidy({ title: first.replace(/^#+(\s+|$)/, ''), body: rest.join('\n'), tags });
  if (!entry.title) throw invalidMemory('it has no title. Put one on its first line');
  if (first.length > TITLE_LENGTH + 2 && typeof properties.title !== 'string')
    throw invalidMemory(`its first line, the title, is over ${TITLE_LENGTH} characters`);
  if (entry.body.length > MAX_BODY_LENGTH) throw invalidMemory('it is too long. Keep so much text in a note');
  return entry;
}

const filled = (maxLength: number): z.ZodMiniType<string> =>
  z.string().check(
    z.refine((text) => plainText(text).trim() !== ''),
    z.maxLength(maxLength),
  );

const Answer = z.object({
  memories: z
    .array(
      z.object({
        id: z.nullish(z.string()),
        title: filled(TITLE_LENGTH),
        body: filled(MAX_BODY_LENGTH),
        tags: z._default(z.array(z.string().check(z.maxLength(60))).check(z.maxLength(20)), []),
        messages: z._default(z.array(z.int()), []),
      }),
    )
    .check(z.maxLength(MAX_PROPOSALS)),
});

/** All or nothing. Models like to put a fence or a sentence around their JSON. */
export function readProposals(answer: string, messageCount: number): Proposal[] {
  const json = parseJson(answer.slice(answer.search(/\{\s*"memories"/), answer.lastIndexOf('}') + 1));
  if (json === undefined) throw invalidReview(`it is not the JSON that was asked for: “${oneLine(answer, 120)}”`);
  const checked = Answer.safeParse(json);
  if (!checked.success)
    throw invalidReview(`${checked.error.issues[0]?.path.map(String).join('.')} is missing, malformed or too long`);
  return checked.data.memories.map(({ id, messages, ...entry }) => ({
    ...tidy(entry),
    id: id ?? undefined,
    messages: [...new Set(messages)].filter((index) => index >= 0 && index < messageCount),
  }));
}
