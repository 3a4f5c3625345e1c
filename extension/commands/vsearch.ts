import * as z from 'zod/mini';
import { ago, plural } from '../platform/plainText';
import { notAnAgent, usage } from '../protocol/errors';
import type { Excerpt, SearchResults } from '../protocol/search';
import { searchNotes, shortId, WIDENED } from '../protocol/wording';
import { command } from './command';
import { flag, list, optional, parameter, SESSION_HELP, wholeNumber } from './parameters';
import type { Style } from './style';

const READ_BEFORE = 2;
const READ_AFTER = 6;

function highlighted({ text, highlights }: Excerpt, style: Style): string {
  const parts = highlights.map(
    ([start, end], index) =>
      text.slice(highlights[index - 1]?.[1] ?? 0, start) + style('yellow', text.slice(start, end)),
  );
  return parts.join('') + text.slice(highlights.at(-1)?.[1] ?? 0);
}

function resultText(
  { session, lastActivity, matches, best, snippets, context }: SearchResults['results'][number],
  style: Style,
): string {
  const id = shortId(session.id);
  const facts = [
    id,
    session.agent,
    ago(Date.parse(lastActivity)),
    plural(matches, 'match', 'matches'),
    session.archived && 'archived',
  ];
  const lines = (context ?? snippets).flatMap((excerpt, at, all) => {
    const follows = !context || excerpt.index === (all[at - 1]?.index ?? -1) + 1;
    const mark = !context ? '  ' : excerpt.index === best ? '>>> ' : '    ';
    return [
      ...(follows ? [] : ['    …']),
      `${mark}${style('dim', `[${excerpt.index}] ${excerpt.role}:`)} ${highlighted(excerpt, style)}`,
    ];
  });
  const tools = snippets.some(({ index, role }) => index === best && role === 'tool') ? ' --tools' : '';
  const readOn = `vrefer ${id} --range ${Math.max(0, best - READ_BEFORE)}:${best + READ_AFTER}${tools}`;
  return [
    `${style('bold', session.name)}  ${style('dim', facts.filter(Boolean).join(' · '))}`,
    ...lines,
    `  ${style('cyan', readOn)}`,
  ].join('\n');
}

function notes(found: SearchResults): string[] {
  const more = found.total - found.results.length;
  return [
    ...(more > 0 ? [`${plural(more, 'more session')} matched. Add words, or raise --limit.`] : []),
    ...searchNotes(found),
  ];
}

export const vsearch = command({
  name: 'vsearch',
  summary: 'Search the messages, tool calls and tool results of all agent conversations.',
  parameters: {
    words: list('<words...>', 'all must match; also "a phrase", prefix*, NOT, AND, OR and parentheses'),
    session: optional('--session <session>', `keep to one session: ${SESSION_HELP}`),
    all: flag('--all', 'include archived sessions'),
    archived: flag('--archived', 'only archived sessions'),
    project: flag('--project', 'keep to this project'),
    context: flag('--context', 'show the ends of each conversation, and the messages around its best match'),
    limit: parameter('--limit <n>', 'how many sessions (10)', z._default(wholeNumber(1, 1000), 10)),
  },
  examples: [
    'vsearch retry backoff',
    `vsearch '"connection refused" (postgres OR redis) NOT docker'`,
    "vsearch --project --context 'migrat*'",
    'vsearch -- --force-with-lease',
  ],
  isQuick: () => true,

  async run({ words, session: reference, all, archived, project, context, limit }, calling) {
    const { host, caller, request } = calling;
    const query = words.join(' ');
    if (!query.trim()) throw usage('the query is empty. Give some words to search for.');
    if (all && archived) throw usage('choose --all or --archived, not both.');
    const session = reference === undefined ? undefined : host.catalogue.resolve(reference, caller);
    if (session?.agent === null) throw notAnAgent(host.catalogue.nameOf(session));
    const found = await host.search.find({
      ...{ query, limit, session, caller, context },
      archived: all ? 'with' : archived ? 'only' : 'without',
      projects: project ? [caller.project] : [],
    });
    if (found.total === 0 && !session && (request.colour || request.interactive) && !host.history.follows(caller))
      calling.note('The earlier conversations of this project are not searched until you run "vela import".\n');
    return found;
  },

  text: (found, _input, style) =>
    [
      found.level === 'session' && WIDENED,
      found.results.length === 0 && 'no matches',
      ...found.results.map((result) => resultText(result, style)),
      style('dim', notes(found).join('\n')),
    ]
      .filter(Boolean)
      .join('\n\n'),
});
