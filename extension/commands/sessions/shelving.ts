import parseDuration from 'parse-duration';
import * as z from 'zod/mini';
import { plural } from '../../platform/plainText';
import { notInTrash, usage } from '../../protocol/errors';
import type { Session } from '../../protocol/session';
import { shortId } from '../../protocol/wording';
import { existingFolder, projectOf } from '../../sessions/projects';
import type { SessionRecord } from '../../sessions/sessions';
import { velaCommand, type Context } from '../command';
import { flag, list, parameter, SESSION_HELP } from '../parameters';

type AnyCaller = Context<SessionRecord | undefined>;

// A bare number would be milliseconds, which nobody means.
const Age = z.pipe(
  z
    .string()
    .check(z.regex(/^\d+(\.\d+)?(s|m|h|d|w|mo|y)$/, 'must be a number and a unit (s, m, h, d, w, mo, y), such as 3d')),
  z.transform((age: string) => parseDuration(age) ?? Infinity),
);

const named = (references: string[], { host, caller }: AnyCaller, among?: 'deleted too'): SessionRecord[] => [
  ...new Set(references.map((reference) => host.catalogue.resolve(reference, caller, among))),
];

const described = (sessions: SessionRecord[], { host }: AnyCaller): { sessions: Session[] } => ({
  sessions: sessions.map((each) => host.catalogue.describe(each)),
});

const listing =
  (heading: (count: string) => string) =>
  ({ sessions }: { sessions: Session[] }): string =>
    [heading(plural(sessions.length, 'session')), ...sessions.map(({ id, name }) => `  ${shortId(id)}  ${name}`)].join(
      '\n',
    );

/** In the caller's project, not live, and last active before then. A subagent goes only with its parent. */
async function olderThan(ageMs: number, { host, request }: AnyCaller): Promise<SessionRecord[]> {
  const { sessions, catalogue } = host;
  const project = await projectOf(await existingFolder(request.cwd));
  const isOld = (session: SessionRecord): boolean => !session.host && catalogue.activeAt(session) < Date.now() - ageMs;
  const isSubagent = (session: SessionRecord): boolean =>
    Boolean(catalogue.conversationOf(session)?.parent && sessions.get(session.parentId));
  return catalogue.latestFirst(
    sessions
      .all()
      .filter((each) => each.project === project && each.deletedAt === null && isOld(each) && !isSubagent(each)),
  );
}

export const archive = velaCommand({
  name: 'vela sessions archive',
  summary: 'Stop sessions and put them away. Search leaves them out unless it is given --all or --archived.',
  parameters: { sessions: list('<session...>', SESSION_HELP) },
  examples: ['vela sessions archive "fix login"'],
  run: async (input, context) => described(await context.host.shelves.archive(named(input.sessions, context)), context),
  text: listing((count) => `Archived ${count}.`),
});

export const deleteSessions = velaCommand({
  name: 'vela sessions delete',
  summary: "Stop sessions and move them to the Trash. The agents' own files stay.",
  parameters: {
    sessions: list('[session...]', SESSION_HELP),
    olderThan: parameter(
      '--older-than <age>',
      "instead, this project's that are not live and were last active longer ago",
      z.optional(Age),
    ),
  },
  examples: ['vela sessions delete 1a2b3c4d', 'vela sessions delete --older-than 3d'],
  async run(input, context) {
    if (input.sessions.length > 0 === (input.olderThan !== undefined))
      throw usage('name sessions, or pass --older-than, but not both.');
    const targets =
      input.olderThan === undefined ? named(input.sessions, context) : await olderThan(input.olderThan, context);
    return described(await context.host.shelves.trash(targets), context);
  },
  text: listing((count) => `Moved ${count} to the Trash.`),
});

export const restore = velaCommand({
  name: 'vela sessions restore',
  summary: 'Bring sessions back from the Trash or the archive.',
  parameters: { sessions: list('<session...>', SESSION_HELP) },
  examples: ['vela sessions restore 1a2b3c4d'],
  run: (input, context) =>
    described(context.host.shelves.restore(named(input.sessions, context, 'deleted too')), context),
  text: listing((count) => `Restored ${count}.`),
});

export const erase = velaCommand({
  name: 'vela sessions erase',
  summary: "Erase sessions in the Trash for good: their text leaves the store's files, and is never imported again.",
  parameters: { sessions: list('[session...]', SESSION_HELP), all: flag('--all', 'everything in the Trash') },
  examples: ['vela sessions erase 1a2b3c4d', 'vela sessions erase --all'],
  async run(input, context) {
    const { sessions, catalogue, shelves } = context.host;
    if (input.sessions.length > 0 === input.all) throw usage('name sessions, or pass --all, but not both.');
    const targets = input.all
      ? sessions.all().filter(({ deletedAt }) => deletedAt !== null)
      : named(input.sessions, context, 'deleted too');
    const kept = targets.find(({ deletedAt }) => deletedAt === null);
    if (kept) throw notInTrash(catalogue.nameOf(kept));
    const result = described(targets, context);
    await shelves.erase(targets);
    return result;
  },
  text: listing((count) => `Erased ${count}.`),
});
