import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { GraphProgress } from '../protocol/graph';

// The part of @colbymchenry/codegraph that we use. It is installed on request, so its own types are not here to import.

export interface GraphNode {
  id: string;
  kind: string;
  name: string;
  qualifiedName: string;
  filePath: string;
  startLine: number;
  endLine: number;
  signature?: string;
  docstring?: string;
}

export interface GraphEdge {
  source: string;
  target: string;
  kind: string;
  line?: number;
}

interface Reporting {
  onProgress(progress: GraphProgress): void;
}

export interface Graph {
  indexAll(options: Reporting): Promise<{ success: boolean; errors: { message: string }[] }>;
  sync(options: Reporting): Promise<unknown>;
  getIndexState(): 'indexing' | 'complete' | 'partial' | 'failed' | null;
  isIndexStale(): boolean;
  close(): void;
  getStats(): { fileCount: number; nodeCount: number; edgeCount: number };
  getFiles(): { path: string; language: string; nodeCount: number }[];
  getNodesByIds(ids: string[]): Map<string, GraphNode>;
  getNodesByName(name: string): GraphNode[];
  getNodesInFile(path: string): GraphNode[];
  getIncomingEdgesTo(ids: string[], kinds?: string[]): GraphEdge[];
  getOutgoingEdgesFrom(ids: string[], kinds?: string[]): GraphEdge[];
  getCode(id: string): Promise<string | null>;
  searchNodes(query: string, options: { limit: number; kinds: string[] }): { node: GraphNode }[];
}

export interface Library {
  CodeGraph: Record<'init' | 'open', (root: string) => Promise<Graph>>;
  NODE_KINDS: string[];
  isInitialized(root: string): boolean;
  extractSearchTerms(text: string, options: { stems: boolean }): string[];
  getStemVariants(word: string): string[];
  isTestFile(path: string): boolean;
  /** A folder's path ends with a slash. */
  buildScopeIgnore(root: string): { ignores(path: string): boolean };
}

/** The server has checked the version, which vouches for the shape. */
export function loadLibrary(bundle: string): Library {
  const load = createRequire(join(bundle, 'lib', 'dist', 'index.js'));
  const parts = ['./index', './extraction', './search/query-utils'].map((part) => load(part) as object);
  return Object.assign({}, ...parts) as Library;
}
