import type { Reached, Relation } from '../protocol/graph';
import type { Graph, GraphEdge, GraphNode } from './library';
import { describe, idOf } from './symbols';

/** The library counts an import as a call, and any use of a type too. */
const CALLS = ['calls', 'instantiates', 'navigates', 'references'];
const CALLABLE = ['function', 'method'];
const CONTAINERS = ['class', 'interface', 'struct', 'union', 'trait', 'protocol', 'module', 'enum'];

export interface Step {
  node: GraphNode;
  depth: number;
  from?: { step: Step; edge: GraphEdge };
}

/** The steps that follow these by one edge, in the order of the source, leaving out what is in `seen`. */
function follow(graph: Graph, steps: Step[], way: Relation | 'members', seen: Set<string>): Step[] {
  const byId = new Map(steps.map((step) => [step.node.id, step]));
  const isOutward = way === 'callees' || way === 'members';
  const kinds = way === 'members' ? ['contains'] : way === 'impact' ? undefined : CALLS;
  const farEnd = (edge: GraphEdge): string => (isOutward ? edge.target : edge.source);
  const edges = graph[isOutward ? 'getOutgoingEdgesFrom' : 'getIncomingEdgesTo']([...byId.keys()], kinds)
    .filter((edge) => !seen.has(farEnd(edge)) && (way === 'members' || edge.kind !== 'contains'))
    // Of several edges to one symbol, a call says the most.
    .sort((a, b) => Number(a.kind !== 'calls') - Number(b.kind !== 'calls') || (a.line ?? 0) - (b.line ?? 0));
  const nodes = graph.getNodesByIds([...new Set(edges.map(farEnd))]);
  const next: Step[] = [];
  for (const edge of edges) {
    const [node, step] = [nodes.get(farEnd(edge)), byId.get(isOutward ? edge.source : edge.target)];
    if (!node || !step || seen.has(node.id)) continue;
    // A function that is handed on is as good as called.
    if (way !== 'impact' && edge.kind === 'references' && !CALLABLE.includes((isOutward ? node : step.node).kind))
      continue;
    seen.add(node.id);
    next.push({ node, depth: step.depth + Number(way !== 'members'), from: { step, edge } });
  }
  const inFileOrder = ({ node: a }: Step, { node: b }: Step): number =>
    a.filePath === b.filePath ? a.startLine - b.startLine : a.filePath < b.filePath ? -1 : 1;
  return way === 'callees' ? next : next.sort(inFileOrder);
}

/** Breadth first, so the nearest come first and each comes after the one that led to it. */
export function* walk(graph: Graph, start: GraphNode, relation: Relation, maxDepth: number): Generator<Step> {
  const seen = new Set([start.id]);
  let level: Step[] = [{ node: start, depth: 0 }];
  for (let depth = 0; depth < maxDepth && level.length > 0; depth++) {
    // A change to a class is a change to its members.
    const containers = relation === 'impact' ? level.filter(({ node }) => CONTAINERS.includes(node.kind)) : [];
    const members = follow(graph, containers, 'members', seen);
    yield* members;
    level = follow(graph, [...level, ...members], relation, seen);
    yield* level;
  }
}

export const membersOf = (graph: Graph, node: GraphNode): Step[] =>
  follow(graph, [{ node, depth: 0 }], 'members', new Set());

export const chainTo = (step: Step): Step[] => (step.from ? [...chainTo(step.from.step), step] : []);

export function reached({ node, depth, from }: Step): Reached {
  const previous = from?.step.node ?? node;
  const { filePath: file } = from?.edge.source === node.id ? node : previous;
  const line = from?.edge.line;
  return {
    ...describe(node),
    depth,
    via: idOf(previous),
    edge: from?.edge.kind ?? '',
    at: line ? { file, line } : null,
  };
}
