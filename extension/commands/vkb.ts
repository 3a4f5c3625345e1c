import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import * as z from 'zod/mini';
import type { Place } from '../knowledge/graphs';
import { pathIn } from '../knowledge/vaultFiles';
import { ifMissing } from '../platform/failures';
import { isWithin } from '../platform/paths';
import { plainText } from '../platform/plainText';
import { usage, UserError } from '../protocol/errors';
import { DEFAULT_DEPTH, MAX_DEPTH, MAX_RESULTS } from '../protocol/graph';
import type { GraphParams, GraphQuery, GraphResult, Relation } from '../protocol/graph';
import { command, type Context } from './command';
import { knowledgeStatus } from './kb';
import { exploreText, filesText, nodeText, pathText, symbolsText, walkText } from './knowledge/codeText';
import { graphLine, memoriesText, memoryText, notesText, noteText, statusText } from './knowledge/knowledgeText';
import { list, parameter, wholeNumber } from './parameters';
import { withProgress } from './progress';

const SEARCH_LIMIT = 20;

/** The JSON form, which carries its text form where JSON does not see it. */
const TEXT = Symbol('text');
type Answer = object & { [TEXT]: () => string };

interface Asked {
  operands: string[];
  limit: number | undefined;
  context: Context;
}

const answer = <T extends object>(result: T & { notice?: string }, text: (result: T) => string): Answer => ({
  ...result,
  [TEXT]: () => [result.notice, text(result)].filter(Boolean).join('\n'),
});

/** A sandboxed caller may claim any directory, and a query may write an index there. */
async function folderOf({ request, caller, sandboxed }: Context): Promise<string> {
  const cwd = await realpath(request.cwd).catch(ifMissing(caller.cwd));
  return sandboxed && !isWithin(cwd, caller.cwd) ? caller.cwd : cwd;
}

const placeOf = async (context: Context): Promise<Place> => context.host.graphs.placeOf(await folderOf(context));

async function askGraph<Q extends GraphQuery>(
  context: Context,
  query: Q,
  params: GraphParams<Q>,
): Promise<GraphResult<Q> & { notice?: string }> {
  const { graphs } = context.host;
  const place = await placeOf(context);
  return withProgress(context, () => graphLine(graphs.status(place)), graphs.ask(place, query, params));
}

const walking =
  (relation: Relation) =>
  async ({ operands: [id = '', written], limit = MAX_RESULTS, context }: Asked): Promise<Answer> => {
    const depth = wholeNumber(1, MAX_DEPTH).safeParse(written ?? DEFAULT_DEPTH).data;
    if (!depth) throw usage(`the depth must be a whole number from 1 to ${MAX_DEPTH}, not "${written}".`);
    return answer(await askGraph(context, 'walk', { id, relation, depth, limit }), (found) =>
      walkText(found, relation),
    );
  };

async function searchAll({ operands, limit = SEARCH_LIMIT, context }: Asked): Promise<Answer> {
  const query = operands.join(' ');
  const memories = context.host.memories.search(query, limit);
  const [notes, code] = await Promise.all([
    context.host.notes.search(query, limit),
    askGraph(context, 'search', { query, limit }).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      return { results: [], hasMore: false, notice: error.message };
    }),
  ]);
  return answer({ code, memories, notes }, () =>
    [
      `Code:\n${[code.notice, (code.results.length > 0 || !code.notice) && symbolsText(code)].filter(Boolean).join('\n')}`,
      `Memories:\n${memoriesText(memories)}`,
      `Notes:\n${notesText(notes)}`,
    ].join('\n\n'),
  );
}

async function listFiles({ operands: [path], limit = MAX_RESULTS, context }: Asked): Promise<Answer> {
  const { checkout } = await placeOf(context);
  // From the current directory, as a shell completes it, or else from the top, as we print it.
  const bases = path === undefined ? [checkout] : [await folderOf(context), checkout];
  const under = bases.map((base) => pathIn(checkout, resolve(base, path ?? '')));
  return answer(await askGraph(context, 'files', { under, limit }), filesText);
}

/** Each query with its operands. */
const QUERIES = {
  explore: [
    '<query...>',
    async ({ operands, context }) =>
      answer(await askGraph(context, 'explore', { query: operands.join(' ') }), exploreText),
  ],
  search: ['<query...>', searchAll],
  node: [
    '<id>',
    async ({ operands: [id = ''], limit = MAX_RESULTS, context }) =>
      answer(await askGraph(context, 'node', { id, limit }), nodeText),
  ],
  callers: ['<id> [depth]', walking('callers')],
  callees: ['<id> [depth]', walking('callees')],
  impact: ['<id> [depth]', walking('impact')],
  path: [
    '<from-id> <to-id>',
    async ({ operands: [from = '', to = ''], context }) =>
      answer(await askGraph(context, 'path', { from, to }), pathText),
  ],
  files: ['[path]', listFiles],
  memories: [
    '<query...>',
    ({ operands, limit = SEARCH_LIMIT, context }) =>
      answer(context.host.memories.search(operands.join(' '), limit), memoriesText),
  ],
  memory: [
    '<id>',
    ({ operands: [id = ''], context: { host } }) =>
      answer(host.memories.describe(host.memories.require(id)), memoryText),
  ],
  notes: [
    '<query...>',
    async ({ operands, limit = SEARCH_LIMIT, context }) =>
      answer(await context.host.notes.search(operands.join(' '), limit), notesText),
  ],
  note: [
    '<vault-id> <path>',
    async ({ operands: [vault = '', path = ''], context: { host, request } }) =>
      answer(await host.notes.read(host.vaults.require(vault, request.cwd), path), noteText),
  ],
  status: ['', async ({ context }) => answer(await knowledgeStatus(await placeOf(context), context.host), statusText)],
} satisfies Record<string, [operands: string, run: (asked: Asked) => Answer | Promise<Answer>]>;

export const QUERY_NAMES = Object.keys(QUERIES) as (keyof typeof QUERIES)[];

const synopsis = (name: keyof typeof QUERIES): string => `${name} ${QUERIES[name][0]}`.trim();

export const vkb = command({
  name: 'vkb',
  summary:
    "Look things up in this checkout's code graph, in memories and in notes; search covers all three. " +
    "A symbol's id is as printed (file:line#name), or a unique name, Class.method, file:line or a file.",
  parameters: {
    query: parameter(
      '<query>',
      QUERY_NAMES.map(synopsis).join(' | '),
      z.enum(QUERY_NAMES, `must be one of ${QUERY_NAMES.join(', ')}`),
    ),
    operands: list('[operands...]', `as above; the depth is ${DEFAULT_DEPTH} by default and ${MAX_DEPTH} at most`),
    limit: parameter(
      '--limit <n>',
      `how many results (${MAX_RESULTS}; for a search, ${SEARCH_LIMIT} of each source)`,
      z.optional(wholeNumber(1, MAX_RESULTS)),
    ),
  },
  examples: [
    'vkb explore "how a job is retried"',
    'vkb callers retryJob 2',
    'vkb path main Queue.push',
    `vkb memories 'queue NOT redis'`,
    'vkb note work "Projects/Release checklist"',
  ],
  isQuick: () => true,

  run({ query, operands, limit }, context): Answer | Promise<Answer> {
    const [syntax, run] = QUERIES[query];
    const least = syntax.split('<').length - 1;
    const most = syntax.includes('...') ? Infinity : least + syntax.split('[').length - 1;
    if (operands.length < least || operands.length > most || (least > 0 && !operands.join('').trim()))
      throw usage(`write it as: vkb ${synopsis(query)}. Quote an operand that holds spaces.`);
    return run({ operands, limit, context });
  },

  text: (result) => plainText(result[TEXT]()),
});
