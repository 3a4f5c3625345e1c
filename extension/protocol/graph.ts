import * as z from 'zod/mini';

/** In each checkout. Apart from `.codegraph`, so that an index of the user's own is never locked or deleted by us. */
export const GRAPH_FOLDER = '.codegraph-vela';
export const DEFAULT_DEPTH = 3;
export const MAX_DEPTH = 6;
export const MAX_RESULTS = 500;

export const CodeSymbol = z.object({
  /** `file:line#name`. The line only tells namesakes apart, so an id outlives edits. */
  id: z.string(),
  name: z.string(),
  kind: z.string(),
  /** From the top of the checkout. */
  file: z.string(),
  line: z.int(),
  endLine: z.int(),
  signature: z.optional(z.string()),
});
export type CodeSymbol = z.infer<typeof CodeSymbol>;

/** A symbol as it was reached: from the symbol `via`, by an edge that is written at `at`. */
export const Reached = z.object({
  ...CodeSymbol.shape,
  depth: z.int(),
  via: z.string(),
  edge: z.string(),
  at: z.nullable(z.object({ file: z.string(), line: z.int() })),
});
export type Reached = z.infer<typeof Reached>;

export const Relation = z.enum(['callers', 'callees', 'impact']);
export type Relation = z.infer<typeof Relation>;

const limit = z.int();
const Source = z.object({ ...CodeSymbol.shape, doc: z.optional(z.string()), source: z.string() });
export type Source = z.infer<typeof Source>;
const Some = z.object({ total: z.int(), results: z.array(Reached) });

/** What the graph's process answers. */
export const graphQueries = {
  sync: { params: z.object({}), result: z.object({ files: z.int(), symbols: z.int(), edges: z.int() }) },
  search: {
    params: z.object({ query: z.string(), limit }),
    result: z.object({ results: z.array(CodeSymbol), hasMore: z.boolean() }),
  },
  explore: {
    params: z.object({ query: z.string() }),
    result: z.object({ results: z.array(z.object({ ...Source.shape, callers: Some, callees: Some })) }),
  },
  node: {
    params: z.object({ id: z.string(), limit }),
    result: z.object({ symbol: Source, members: Some, callers: Some, callees: Some }),
  },
  walk: {
    params: z.object({ id: z.string(), relation: Relation, depth: z.int(), limit }),
    result: z.object({ symbol: CodeSymbol, depth: z.int(), ...Some.shape }),
  },
  path: {
    params: z.object({ from: z.string(), to: z.string() }),
    /** `steps` is null if there is no such chain. */
    result: z.object({ from: CodeSymbol, to: CodeSymbol, steps: z.nullable(z.array(Reached)) }),
  },
  files: {
    /** The first of `under` that holds any file is taken. */
    params: z.object({ under: z.array(z.string()), limit }),
    result: z.object({
      total: z.int(),
      results: z.array(z.object({ path: z.string(), language: z.string(), symbols: z.int() })),
    }),
  },
};
export type GraphQuery = keyof typeof graphQueries;
export type GraphParams<Q extends GraphQuery> = z.output<(typeof graphQueries)[Q]['params']>;
export type GraphResult<Q extends GraphQuery> = z.output<(typeof graphQueries)[Q]['result']>;

export const GraphProgress = z.object({ phase: z.string(), current: z.number(), total: z.number() });
export type GraphProgress = z.infer<typeof GraphProgress>;

export const FromGraph = z.discriminatedUnion('type', [
  z.object({ type: z.literal('result'), id: z.int(), result: z.unknown() }),
  z.object({ type: z.literal('failure'), id: z.int(), code: z.string(), message: z.string() }),
  z.object({ type: z.literal('progress'), progress: GraphProgress }),
  z.object({ type: z.literal('synced'), size: graphQueries.sync.result }),
]);
export type FromGraph = z.infer<typeof FromGraph>;

export const GraphStatus = z.object({
  project: z.string(),
  checkout: z.string(),
  /** An `idle` index has no process, and the next query starts one. */
  state: z.enum(['off', 'installing', 'indexing', 'ready', 'idle', 'failed']),
  progress: z.nullable(GraphProgress),
  size: z.nullable(graphQueries.sync.result),
  problem: z.nullable(z.string()),
  pid: z.nullable(z.int()),
});
export type GraphStatus = z.infer<typeof GraphStatus>;
