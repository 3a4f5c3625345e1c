import { plural } from '../../platform/plainText';
import type { CodeSymbol, GraphResult, Reached, Relation, Source } from '../../protocol/graph';

// Each line starts with an id, which is also the symbol's place.

const symbolLine = ({ id, kind, signature }: CodeSymbol): string => [id, kind, signature].filter(Boolean).join(' ');

export const cutLine = (shown: number, total: number, advice: string): string[] =>
  total > shown ? [`Showing ${shown} of ${total}. ${advice}`] : [];

function reachedLine({ id, kind, edge, at, file }: Reached): string {
  const how = edge === 'calls' || edge === 'contains' ? '' : `${edge} `;
  const where = at ? `at ${at.file === file ? '' : at.file}:${at.line}` : '';
  return `${id} ${kind}${how || where ? ` (${(how + where).trim()})` : ''}`;
}

/** An edge from the symbol above is written in that one's file, which goes without saying. */
const calleeLine = (step: Reached): string => reachedLine({ ...step, file: step.at?.file ?? step.file });

const sourceText = (symbol: Source): string =>
  [`${symbol.id} ${symbol.kind}`, symbol.doc, symbol.source].filter(Boolean).join('\n');

const section = (title: string, lines: string[], total: number): string[] =>
  lines.length === 0
    ? []
    : [`${title}${total > lines.length ? ` (${lines.length} of ${total})` : ''}:\n  ${lines.join('\n  ')}`];

export function walkText({ symbol, depth, total, results }: GraphResult<'walk'>, relation: Relation): string {
  const children = new Map<string, Reached[]>();
  for (const step of results) if (!children.get(step.via)?.push(step)) children.set(step.via, [step]);
  const under = (id: string, indent: string): string[] => {
    const steps = children.get(id) ?? [];
    // Namesakes on one line share an id.
    children.delete(id);
    const lineOf = relation === 'callees' ? calleeLine : reachedLine;
    return steps.flatMap((step) => [indent + lineOf(step), ...under(step.id, `${indent}  `)]);
  };
  const noun = { callers: 'caller', callees: 'callee', impact: 'affected symbol' }[relation];
  return [
    `${symbol.id} ${symbol.kind}: ${plural(total, noun)} within depth ${depth}`,
    ...under(symbol.id, '  '),
    ...cutLine(results.length, total, 'The nearest are shown; ask for a smaller depth, or about one of them.'),
  ].join('\n');
}

const neighbourLines = ({ callers, callees }: Pick<GraphResult<'node'>, 'callers' | 'callees'>): string[] => [
  ...section('Callers', callers.results.map(reachedLine), callers.total),
  ...section('Callees', callees.results.map(calleeLine), callees.total),
];

export const nodeText = ({ symbol, members, ...neighbours }: GraphResult<'node'>): string =>
  [
    sourceText(symbol),
    ...section('Members', members.results.map(symbolLine), members.total),
    ...neighbourLines(neighbours),
  ].join('\n\n');

export const exploreText = ({ results }: GraphResult<'explore'>): string =>
  results.map((symbol) => [sourceText(symbol), ...neighbourLines(symbol)].join('\n')).join('\n\n') || 'no matches';

export const pathText = ({ from, to, steps }: GraphResult<'path'>): string =>
  steps
    ? [`${from.id} ${from.kind}`, ...steps.map((step) => `→ ${calleeLine(step)}`)].join('\n')
    : `No chain of calls leads from ${from.id} to ${to.id}.`;

export const filesText = ({ total, results }: GraphResult<'files'>): string =>
  [
    ...results.map(({ path, language, symbols }) => `${path} ${language}, ${plural(symbols, 'symbol')}`),
    ...cutLine(results.length, total, 'Name a folder.'),
  ].join('\n') || 'no indexed files there';

export const symbolsText = ({ results, hasMore }: GraphResult<'search'>): string =>
  [...results.map(symbolLine), ...(hasMore ? ['More symbols match. Add words, or raise --limit.'] : [])].join('\n') ||
  'no matches';
