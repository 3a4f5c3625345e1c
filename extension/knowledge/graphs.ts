import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Environment } from '../platform/environment';
import type { Paths } from '../platform/paths';
import type { Runtime } from '../platform/runtime';
import { Signal, type Disposable } from '../platform/signal';
import { graphDied, graphMissing, noIndex } from '../protocol/errors';
import { GRAPH_FOLDER, type GraphParams, type GraphQuery, type GraphResult, type GraphStatus } from '../protocol/graph';
import { existingFolder, projectOf } from '../sessions/projects';
import type { StoredSettings } from '../sessions/settings';
import { Records } from '../store/records';
import type { Store } from '../store/store';
import { findCodegraph, installCodegraph, nodeOf } from './codegraph';
import { GraphProcess } from './graphProcess';

/** Each takes a few hundred megabytes, and a workflow may have a dozen worktrees. */
const MAX_PROCESSES = 3;

interface IndexedProject {
  project: string;
  /** Found when a person enabled it. No caller's PATH chooses what the server runs. */
  bundle: string;
  /** Those that have an index. */
  checkouts: string[];
}

export type Place = Pick<GraphStatus, 'project' | 'checkout'>;

interface Parts {
  store: Store;
  paths: Paths;
  runtime: Runtime;
  settings: StoredSettings;
}

/** Which projects have a code graph, and a process for each checkout that is being asked about. */
export class Graphs implements Disposable {
  readonly changed = new Signal<void>();
  private readonly enabled: Records<string, IndexedProject>;
  private readonly processes = new Map<string, GraphProcess>();
  private readonly projects = new Map<string, string>();
  private readonly awaitingInstall = new Set<string>();
  private installing: Promise<string> | undefined;

  constructor(private readonly parts: Parts) {
    this.enabled = new Records(parts.store, { name: 'graphs', key: 'project', keyOf: ({ project }) => project });
    this.enabled.changed.subscribe(() => this.changed.emit());
  }

  /** The checkout that holds a folder. Outside git that is the enabled folder above it, or else itself. */
  async placeOf(cwd: string): Promise<Place> {
    const start = await existingFolder(cwd);
    for (let checkout = start; ; checkout = dirname(checkout)) {
      if (this.enabled.get(checkout)) return { project: checkout, checkout };
      if (existsSync(join(checkout, '.git'))) {
        // Asking git takes longer than most queries.
        const known = this.projects.get(checkout);
        const project = known && this.enabled.get(known) ? known : await projectOf(checkout);
        this.projects.set(checkout, project);
        return { project, checkout };
      }
      if (dirname(checkout) === checkout) return { project: start, checkout: start };
    }
  }

  /** Resolves once the checkout is indexed. */
  async enable(place: Place, env: Environment): Promise<void> {
    const { project } = place;
    const bundle = (await findCodegraph(this.parts.paths, env)) ?? (await this.install(project, env));
    this.enabled.put({ checkouts: [], ...this.enabled.get(project), project, bundle });
    await this.ask(place, 'sync', {});
  }

  /** Deletes the indexes of all its checkouts. */
  async disable(project: string): Promise<void> {
    const checkouts = this.enabled.get(project)?.checkouts ?? [];
    this.enabled.remove(project);
    for (const checkout of checkouts) {
      const running = this.processes.get(checkout);
      running?.stop();
      this.processes.delete(checkout);
      await running?.ended;
      await rm(join(checkout, GRAPH_FOLDER), { recursive: true, force: true });
    }
  }

  /** The answer is from the files as they are now. `notice` says that a process which had died was replaced. */
  async ask<Q extends GraphQuery>(
    place: Place,
    query: Q,
    params: GraphParams<Q>,
  ): Promise<GraphResult<Q> & { checkout: string; notice?: string }> {
    const { checkout } = place;
    const last = this.processes.get(checkout);
    const notice = last?.death
      ? `The code graph's process had died (${last.death}), and was started again.`
      : undefined;
    const result = await (last?.isRunning ? last : this.start(place)).ask(query, params);
    return { ...result, checkout, notice };
  }

  status({ project, checkout }: Place): GraphStatus {
    const { progress = null, size = null, pid = null, death, problem: failure } = this.processes.get(checkout) ?? {};
    const problem = death ? graphDied(death).message : (failure ?? null);
    const state = (): GraphStatus['state'] => {
      if (this.awaitingInstall.has(project)) return 'installing';
      if (!this.enabled.get(project)) return 'off';
      if (problem) return 'failed';
      return pid === null ? 'idle' : progress || !size ? 'indexing' : 'ready';
    };
    return { project, checkout, state: state(), progress: pid ? progress : null, size, problem, pid };
  }

  dispose(): void {
    for (const each of this.processes.values()) each.stop();
  }

  private async install(project: string, env: Environment): Promise<string> {
    this.awaitingInstall.add(project);
    this.changed.emit();
    try {
      return await (this.installing ??= installCodegraph(this.parts.paths, env));
    } finally {
      this.installing = undefined;
      this.awaitingInstall.delete(project);
      this.changed.emit();
    }
  }

  private start({ project, checkout }: Place): GraphProcess {
    const { runtime, settings } = this.parts;
    const indexed = this.enabled.get(project);
    if (!indexed) throw noIndex(project);
    const { bundle, checkouts } = indexed;
    if (!existsSync(nodeOf(bundle))) throw graphMissing(bundle);
    if (!checkouts.includes(checkout))
      this.enabled.update(project, { checkouts: [...checkouts.filter((each) => existsSync(each)), checkout] });
    const resting = [...this.processes.values()].filter(({ isRunning, isBusy }) => isRunning && !isBusy);
    for (const each of resting.sort((a, b) => b.usedAt - a.usedAt).slice(MAX_PROCESSES - 1)) each.stop();
    const idleMs = settings.current.knowledge.graphIdleMinutes * 60_000;
    const started = new GraphProcess({ runtime, bundle, checkout, idleMs, onChange: () => this.changed.emit() });
    this.processes.set(checkout, started);
    this.changed.emit();
    return started;
  }
}
