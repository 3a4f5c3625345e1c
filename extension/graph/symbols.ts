import { oneLine } from '../platform/plainText';
import { ambiguousSymbol, unknownSymbol } from '../protocol/errors';
import type { CodeSymbol } from '../protocol/graph';
import type { Graph, GraphNode } from './library';

const SIGNATURE_LENGTH = 160;
const MAX_CANDIDATES = 20;
/** They only mention a symbol that is defined elsewhere. */
export const MENTIONS = ['import', 'export'];

const dotted = (name: string): string => name.replaceAll('::', '.');
const nameOf = ({ kind, name, qualifiedName }: GraphNode): string => (kind === 'file' ? name : dotted(qualifiedName));
const isDefinition = ({ kind }: GraphNode): boolean => !MENTIONS.includes(kind);
const isNamed = (node: GraphNode, name: string): boolean =>
  node.name === name || `.${nameOf(node)}`.endsWith(`.${dotted(name)}`);

/** The library's own ids are long hashes, and change whenever a line is added above. */
export const idOf = (node: GraphNode): string =>
  node.kind === 'file' ? node.filePath : `${node.filePath}:${node.startLine}#${nameOf(node)}`;

export const describe = (node: GraphNode): CodeSymbol => ({
  id: idOf(node),
  name: nameOf(node),
  kind: node.kind,
  file: node.filePath,
  line: node.startLine,
  endLine: node.endLine,
  signature: node.signature ? oneLine(node.signature, SIGNATURE_LENGTH) : undefined,
});

const least = (nodes: GraphNode[], measure: (node: GraphNode) => number): GraphNode[] =>
  nodes.toSorted((a, b) => measure(a) - measure(b)).slice(0, 1);

/** `file`, `file:line` (what encloses it), `file#name` or `file:line#name` (defined in the file, or used on that line). */
function inFile(graph: Graph, reference: string): GraphNode[] {
  const [, file = '', digits, name] = /^(?:\.\/)?(.+?)(?::(\d+))?(?:#([^/]+))?$/.exec(reference) ?? [];
  const nodes = graph.getNodesInFile(file).filter(isDefinition);
  const line = Number(digits);
  const around = nodes.filter(({ startLine, endLine }) => startLine <= line && line <= endLine);
  if (name === undefined)
    return digits
      ? least(around, (node) => node.endLine - node.startLine)
      : nodes.filter(({ kind }) => kind === 'file');
  const exact = nodes.filter((node) => nameOf(node) === name);
  const named = exact.length > 0 ? exact : nodes.filter((node) => isNamed(node, name));
  if (!digits) return named;
  const edges = graph.getOutgoingEdgesFrom(around.map(({ id }) => id)).filter((edge) => edge.line === line);
  const used = [...graph.getNodesByIds(edges.map(({ target }) => target)).values()].filter(
    (node) => node.name === name && isDefinition(node),
  );
  const isDefinedThere = named.some(({ startLine }) => startLine === line);
  return used.length > 0 && !isDefinedThere
    ? used.slice(0, 1)
    : least(named, ({ startLine }) => Math.abs(startLine - line));
}

function byName(graph: Graph, name: string): GraphNode[] {
  const last = dotted(name).split('.').at(-1) ?? '';
  const nodes = [...new Set([name, last])].flatMap((each) => graph.getNodesByName(each));
  return nodes.filter((node) => isDefinition(node) && isNamed(node, name));
}

export function resolveSymbol(graph: Graph, reference: string): GraphNode {
  const placed = inFile(graph, reference);
  const found = placed.length > 0 ? placed : byName(graph, reference);
  if (!found[0]) throw unknownSymbol(reference);
  if (found.length === 1) return found[0];
  const shown = found.slice(0, MAX_CANDIDATES).map((node) => `${idOf(node)} ${node.kind}`);
  const more = found.length - shown.length;
  throw ambiguousSymbol(reference, more > 0 ? [...shown, `and ${more} more`] : shown);
}
