import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorMessage } from '../platform/failures';
import { GRAPH_FOLDER, type FromGraph, type GraphProgress, type GraphResult } from '../protocol/graph';
import type { Graph, Library } from './library';
import { Snapshot } from './snapshot';

const PROGRESS_MS = 250;
/** The last server's process may still be ending. */
const LOCK_PATIENCE_MS = 15_000;
const LOCK_RETRY_MS = 100;

/** One checkout's index: made if it is missing or damaged, and brought up to date whenever it is asked for. */
export class CheckoutIndex {
  size: GraphResult<'sync'> = { files: 0, symbols: 0, edges: 0 };
  files: ReturnType<Graph['getFiles']> = [];
  private readonly folder: string;
  private graph: Graph | undefined;
  private snapshot: Snapshot | undefined;
  private reportedAt = 0;

  constructor(
    private readonly library: Library,
    private readonly root: string,
    private readonly send: (message: FromGraph) => void,
  ) {
    this.folder = join(root, GRAPH_FOLDER);
  }

  async current(): Promise<Graph> {
    // `git clean -x` takes the folder from under us.
    if (!this.isPlain() || !existsSync(join(this.folder, 'codegraph.db'))) this.close();
    if (this.graph && this.snapshot?.isCurrent()) return this.graph;
    this.snapshot = undefined;
    this.reportedAt = Date.now();
    const graph = (this.graph ??= await this.open());
    // Before the reading, so that whatever is written during it counts as a change.
    const snapshot = new Snapshot(this.root, this.library.buildScopeIgnore(this.root));
    await this.update(graph);
    this.files = graph.getFiles();
    for (const { path } of this.files) snapshot.add(path);
    const { fileCount, nodeCount, edgeCount } = graph.getStats();
    this.size = { files: fileCount, symbols: nodeCount, edges: edgeCount };
    this.snapshot = snapshot;
    this.send({ type: 'synced', size: this.size });
    return graph;
  }

  close(): void {
    this.graph?.close();
    this.graph = undefined;
  }

  /** A repository or a sandboxed agent may have put a link here, to have us write somewhere else. */
  private isPlain(): boolean {
    return (
      lstatSync(this.folder, { throwIfNoEntry: false })?.isDirectory() === true &&
      readdirSync(this.folder, { withFileTypes: true }).every((entry) => !entry.isSymbolicLink())
    );
  }

  private async open(): Promise<Graph> {
    const { library, root, folder } = this;
    if (this.isPlain() && library.isInitialized(root)) {
      const graph = await library.CodeGraph.open(root).catch(() => undefined); // a damaged one is made anew
      if (graph && !graph.isIndexStale()) return graph;
      graph?.close();
    }
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    // It ignores itself, so nothing of the repository's own has to change.
    writeFileSync(join(folder, '.gitignore'), '*\n');
    return library.CodeGraph.init(root);
  }

  private async update(graph: Graph): Promise<void> {
    const onProgress = ({ phase, current, total }: GraphProgress): void => {
      if (Date.now() - this.reportedAt < PROGRESS_MS) return;
      this.reportedAt = Date.now();
      this.send({ type: 'progress', progress: { phase, current, total } });
    };
    for (const deadline = Date.now() + LOCK_PATIENCE_MS; ; await sleep(LOCK_RETRY_MS)) {
      try {
        const state = graph.getIndexState();
        if (state === 'complete' || state === 'partial') return void (await graph.sync({ onProgress }));
        const { success, errors } = await graph.indexAll({ onProgress });
        if (success) return;
        throw new Error(errors[0]?.message ?? 'no file could be indexed');
      } catch (error) {
        if (!/\block/.test(errorMessage(error)) || Date.now() > deadline) throw error;
      }
    }
  }
}
