import { plural } from '../platform/plainText';
import type { GraphParams, GraphQuery, GraphResult, Reached, Source } from '../protocol/graph';
import type { CheckoutIndex } from './checkoutIndex';
import { subjectsOf } from './explore';
import type { Graph, GraphNode, Library } from './library';
import { describe, MENTIONS, resolveSymbol } from './symbols';
import { chainTo, membersOf, reached, walk, type Step } from './walk';

const NODE_LINES = 200;
const LINE_LENGTH = 400;
const EXPLORED = { symbols: 5, lines: 40, neighbours: 6 };

export interface Given {
  graph: Graph;
  index: CheckoutIndex;
  library: Library;
}

const firstOf = (steps: Iterable<Step>, limit: number): { total: number; results: Reached[] } => {
  const all = [...steps];
  return { total: all.length, results: all.slice(0, limit).map(reached) };
};

const neighbours = (
  graph: Graph,
  node: GraphNode,
  limit: number,
): Pick<GraphResult<'node'>, 'callers' | 'callees'> => ({
  callers: firstOf(walk(graph, node, 'callers', 1), limit),
  callees: firstOf(walk(graph, node, 'callees', 1), limit),
});

async function withSource(graph: Graph, node: GraphNode, maxLines: number): Promise<Source> {
  const lines = ((await graph.getCode(node.id)) ?? '').replace(/^\ufeff|\r$/gm, '').split('\n');
  const shown = lines
    .slice(0, maxLines)
    .map((line) => (line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}…` : line));
  const rest = lines.length > maxLines ? [`… ${plural(lines.length - maxLines, 'more line')}`] : [];
  return { ...describe(node), doc: node.docstring || undefined, source: [...shown, ...rest].join('\n') };
}

export const answers: {
  [Q in GraphQuery]: (params: GraphParams<Q>, given: Given) => GraphResult<Q> | Promise<GraphResult<Q>>;
} = {
  sync: (_params, { index }) => index.size,

  search({ query, limit }, { graph, library }) {
    const kinds = library.NODE_KINDS.filter((kind) => !MENTIONS.includes(kind));
    // The library would add these kinds to one that the query names.
    const found = graph.searchNodes(query, { limit: limit + 1, kinds: /\bkind:/.test(query) ? [] : kinds });
    return { results: found.slice(0, limit).map(({ node }) => describe(node)), hasMore: found.length > limit };
  },

  async explore({ query }, { graph, library }) {
    const explain = async (node: GraphNode): Promise<GraphResult<'explore'>['results'][number]> => ({
      ...(await withSource(graph, node, EXPLORED.lines)),
      ...neighbours(graph, node, EXPLORED.neighbours),
    });
    return { results: await Promise.all(subjectsOf(query, EXPLORED.symbols, graph, library).map(explain)) };
  },

  async node({ id, limit }, { graph }) {
    const node = resolveSymbol(graph, id);
    const members = membersOf(graph, node).filter((step) => !MENTIONS.includes(step.node.kind));
    return {
      symbol: await withSource(graph, node, NODE_LINES),
      members: firstOf(members, limit),
      ...neighbours(graph, node, limit),
    };
  },

  walk({ id, relation, depth, limit }, { graph }) {
    const node = resolveSymbol(graph, id);
    return { symbol: describe(node), depth, ...firstOf(walk(graph, node, relation, depth), limit) };
  },

  path(ends, { graph }) {
    const [from, to] = [resolveSymbol(graph, ends.from), resolveSymbol(graph, ends.to)];
    const described = { from: describe(from), to: describe(to) };
    if (from.id === to.id) return { ...described, steps: [] };
    for (const step of walk(graph, from, 'callees', Infinity))
      if (step.node.id === to.id) return { ...described, steps: chainTo(step).map(reached) };
    return { ...described, steps: null };
  },

  files({ under, limit }, { index }) {
    const within = (folder: string): CheckoutIndex['files'] =>
      index.files.filter(({ path }) => folder === '' || path === folder || path.startsWith(`${folder}/`));
    const files = under.map(within).find(({ length }) => length > 0) ?? [];
    const results = files
      .slice(0, limit)
      .map(({ path, language, nodeCount }) => ({ path, language, symbols: nodeCount }));
    return { total: files.length, results };
  },
};
