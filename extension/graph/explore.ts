import type { Graph, GraphNode, Library } from './library';
import { MENTIONS } from './symbols';

const CANDIDATES = 100;
const UNINFORMATIVE = [...MENTIONS, 'file', 'parameter'];

/**
 * The symbols that a question is most likely about: those that have the most of its words, above all in their names.
 * The library's own `findRelevantContext` searches once for each word, which takes three times as long.
 */
export function subjectsOf(question: string, count: number, graph: Graph, library: Library): GraphNode[] {
  const words = library.extractSearchTerms(question, { stems: false });
  const forms = words.map((word) => [word, ...library.getStemVariants(word)]);
  const kinds = library.NODE_KINDS.filter((kind) => !UNINFORMATIVE.includes(kind));
  function scoreOf({ name, qualifiedName, filePath, docstring = '' }: GraphNode): number {
    const places = [`${filePath} ${docstring}`, qualifiedName, name].map((text) => text.toLowerCase());
    const weights = forms.map((each) => places.findLastIndex((text) => each.some((form) => text.includes(form))) + 1);
    return weights.reduce((sum, weight) => sum + weight, 0) / (library.isTestFile(filePath) ? 2 : 1);
  }
  // The library drops short words, and those in other scripts.
  return graph
    .searchNodes(forms.flat().join(' ') || question, { limit: CANDIDATES, kinds })
    .map(({ node }, place) => ({ node, score: scoreOf(node) - place / CANDIDATES }))
    .sort((a, b) => b.score - a.score)
    .slice(0, count)
    .map(({ node }) => node);
}
