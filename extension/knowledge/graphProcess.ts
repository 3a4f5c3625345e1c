import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { join } from 'node:path';
import { parseJson } from '../platform/json';
import { keepTail, readLines } from '../platform/lines';
import { oneLine } from '../platform/plainText';
import type { Runtime } from '../platform/runtime';
import { graphDied, UserError } from '../protocol/errors';
import { FromGraph, GRAPH_FOLDER, graphQueries } from '../protocol/graph';
import type { GraphParams, GraphProgress, GraphQuery, GraphResult } from '../protocol/graph';
import { nodeOf } from './codegraph';

/** As the library's own launcher has them: V8's optimiser runs out of memory on its grammars. */
const NODE_FLAGS = ['--liftoff-only', '--disable-warning=ExperimentalWarning'];
const VARIABLES = {
  CODEGRAPH_DIR: GRAPH_FOLDER,
  ...{ DO_NOT_TRACK: '1', CODEGRAPH_TELEMETRY: '0', CODEGRAPH_NO_UPDATE_CHECK: '1', CODEGRAPH_NO_DOWNLOAD: '1' },
  // The library runs git, and a file monitor may be a program that a sandboxed agent has written.
  ...{ GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.fsmonitor', GIT_CONFIG_VALUE_0: 'false' },
  GIT_OPTIONAL_LOCKS: '0',
};
const NOT_INHERITED = /^(VELA_|GIT_|CODEGRAPH_|ELECTRON_|NODE_OPTIONS$)/;

interface Launch {
  runtime: Runtime;
  bundle: string;
  checkout: string;
  idleMs: number;
  onChange: () => void;
}

/** The child that holds one checkout's graph. It ends when it has been idle, and with the server. */
export class GraphProcess {
  progress: GraphProgress | null = null;
  size: GraphResult<'sync'> | null = null;
  /** Why the last query could not bring the index up to date. */
  problem: string | null = null;
  /** How it ended, if nobody had asked it to. */
  death: string | null = null;
  isRunning = true;
  usedAt = Date.now();
  readonly ended: Promise<void>;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private readonly idleTimer: NodeJS.Timeout;
  private lastId = 0;

  constructor(private readonly launch: Launch) {
    const { runtime, bundle, checkout, idleMs, onChange } = launch;
    const inherited = Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name));
    this.child = spawn(nodeOf(bundle), [...NODE_FLAGS, join(runtime.folder, 'graph.js'), bundle, checkout], {
      cwd: bundle,
      env: { ...Object.fromEntries(inherited), ...VARIABLES },
      windowsHide: true,
    });
    this.child.stdin.on('error', () => undefined); // its end says why
    const said = keepTail(this.child.stderr);
    readLines(this.child.stdout, (line) => line && this.take(FromGraph.safeParse(parseJson(line)).data));
    this.idleTimer = setTimeout(() => (this.isBusy ? this.idleTimer.refresh() : this.stop()), idleMs).unref();
    this.ended = new Promise<string>((resolve) => {
      this.child.on('error', ({ message }) => resolve(message));
      this.child.on('close', (code, signal) => resolve(signal ?? oneLine(`exit code ${code} ${said()}`, 400)));
    }).then((how) => {
      if (this.isRunning) this.death = how;
      this.isRunning = false;
      clearTimeout(this.idleTimer);
      for (const waiter of this.waiting.values()) waiter.reject(graphDied(this.death ?? 'it was stopped'));
      onChange();
    });
  }

  get pid(): number | null {
    return (this.isRunning && this.child.pid) || null;
  }

  get isBusy(): boolean {
    return this.isRunning && this.waiting.size > 0;
  }

  async ask<Q extends GraphQuery>(query: Q, params: GraphParams<Q>): Promise<GraphResult<Q>> {
    const id = ++this.lastId;
    this.child.stdin.write(`${JSON.stringify({ id, query, params })}\n`);
    try {
      const result = await new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
      return graphQueries[query].result.parse(result) as GraphResult<Q>;
    } finally {
      this.waiting.delete(id);
      this.usedAt = Date.now();
      if (this.isRunning) this.idleTimer.refresh();
    }
  }

  stop(): void {
    // One that is deep in an indexing would not see its input end for a while.
    if (this.isBusy) this.child.kill();
    this.isRunning = false;
    this.child.stdin.end();
  }

  private take(message: FromGraph | undefined): void {
    if (!message) return;
    if (message.type === 'result') return this.waiting.get(message.id)?.resolve(message.result);
    if (message.type === 'failure') this.waiting.get(message.id)?.reject(new UserError(message.code, message.message));
    if (message.type === 'synced') this.size = message.size;
    this.progress = message.type === 'progress' ? message.progress : null;
    this.problem = message.type === 'failure' && message.code === 'graph-failed' ? message.message : null;
    this.launch.onChange();
  }
}
