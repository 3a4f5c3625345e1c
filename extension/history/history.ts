import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readerOf } from '../agents';
import { isDatabase } from '../agents/reader';
import type { Conversations } from '../conversations/conversations';
import type { Indexer } from '../conversations/indexer';
import type { Environment } from '../platform/environment';
import { logFailure } from '../platform/log';
import { isWithin } from '../platform/paths';
import { Signal, type Disposable } from '../platform/signal';
import { TreeWatch } from '../platform/watchTree';
import { existingFolder, projectOf } from '../sessions/projects';
import type { StoredSettings } from '../sessions/settings';
import type { Store } from '../store/store';
import { Scope, type Place } from './scope';
import { ASKING_PREFIX, supersedes, Survey, type Sighting, type Transcript } from './survey';

const ROUND_SIZE = 200;
const LOOKS_AT_ONCE = 8;
/** An agent that streams writes many times a second; one look serves for all of those. */
const SETTLE_MS = 50;
const DATABASE_SETTLE_MS = 300;
const FIRST_LOOK_MS = 2000;
const CAUGHT_UP_POLL_MS = 5;

interface Parts {
  store: Store;
  settings: StoredSettings;
  conversations: Conversations;
  indexer: Indexer;
}

export interface Tally {
  /** The conversations in scope, by number. */
  taken: Set<number>;
  excluded: number;
}

/** Finds the agents' own conversations, and keeps up with them. */
export class History implements Disposable {
  private readonly survey: Survey;
  private readonly scope: Scope;
  private readonly watches = new Map<string, TreeWatch>();
  private readonly pending = new Map<string, Transcript & { isChange: boolean }>();
  private readonly sighted = new Signal<{ sighting: Sighting; outcome: number | 'excluded' }>();
  private readonly startedAt = Date.now();
  private scans = 0;
  private working: Promise<void> | undefined;

  constructor(private readonly parts: Parts) {
    this.scope = new Scope(parts.store, parts.settings);
    this.survey = new Survey(parts.conversations);
  }

  /** Conversations and transcripts that have yet to be read or looked at. */
  get backlog(): number {
    return (
      this.parts.indexer.backlog + this.scans + [...this.pending.values()].filter(({ isChange }) => !isChange).length
    );
  }

  /** Whether conversations that agents have there by themselves are taken. */
  follows(place: Place): boolean {
    return this.scope.includes(place);
  }

  get followsAll(): boolean {
    return this.scope.includesAll;
  }

  /** A server that has just started gets a moment to look, so that a script's first search is not behind. */
  async caughtUp(): Promise<void> {
    while (this.backlog > 0 && Date.now() < this.startedAt + FIRST_LOOK_MS) await sleep(CAUGHT_UP_POLL_MS);
  }

  unlistedFiles(): { agent: string; path: string; problem: string }[] {
    return [...this.survey.unlisted].map(([path, rest]) => ({ path, ...rest }));
  }

  /** Catches up with what was written while no server ran. */
  recover(): void {
    this.scan().catch(logFailure);
  }

  /** A window has these folders open. */
  async open(folders: string[], env: Environment): Promise<void> {
    if (!this.parts.settings.current.history.discover) return;
    for (const folder of folders) {
      const cwd = await existingFolder(folder).catch(() => undefined);
      if (cwd) this.scope.addOpened({ cwd, project: await projectOf(cwd) });
    }
    this.scope.addHomes(env);
    this.recover();
  }

  /** Takes one project, or with none every project, from now on. Resolves once all are queued for reading. */
  async import(project: string | undefined, env: Environment): Promise<Tally> {
    const tally: Tally = { taken: new Set(), excluded: 0 };
    const excluded = new Set<string>();
    this.scope.addHomes(env);
    this.scope.addImported(project);
    const subscription = this.sighted.subscribe(({ sighting, outcome }) => {
      if (
        project !== undefined &&
        sighting.project !== project &&
        !isWithin(sighting.cwd, project) &&
        !sighting.isUnplaced
      )
        return;
      if (outcome === 'excluded') tally.excluded = excluded.add(`${sighting.agent} ${sighting.id}`).size;
      else tally.taken.add(outcome);
    });
    await this.scan().finally(() => subscription.dispose());
    return tally;
  }

  dispose(): void {
    for (const watch of this.watches.values()) watch.dispose();
    this.pending.clear();
  }

  private async scan(): Promise<void> {
    this.scans++;
    try {
      for (const { agent, folder: home } of this.scope.homes) {
        const reader = readerOf(agent);
        for (const [name, depth] of Object.entries(reader?.folders ?? {})) {
          const key = `${agent} ${join(home, name)}`;
          const onFile = (file: string): void => {
            const path = reader?.transcriptOf(file);
            if (reader && path) this.notice({ reader, home, path });
          };
          const watch = this.watches.get(key) ?? new TreeWatch(join(home, name), depth, onFile);
          this.watches.set(key, watch);
          await watch.scan();
        }
      }
      await this.working;
    } finally {
      this.scans--;
    }
  }

  private notice(transcript: Transcript): void {
    this.pending.set(transcript.path, { ...transcript, isChange: this.scans === 0 });
    if (this.working) return;
    this.working = this.work(isDatabase(transcript.path) ? DATABASE_SETTLE_MS : SETTLE_MS);
    this.working.catch(logFailure);
  }

  private async work(settleMs: number): Promise<void> {
    try {
      await sleep(this.scans > 0 ? 0 : settleMs);
      while (this.pending.size > 0) {
        const round: (Transcript & { isChange: boolean })[] = [];
        for (const transcript of this.pending.values()) if (round.push(transcript) === ROUND_SIZE) break;
        for (const { path } of round) this.pending.delete(path);
        const sightings: Sighting[] = [];
        for (let at = 0; at < round.length; at += LOOKS_AT_ONCE) {
          const looks = round
            .slice(at, at + LOOKS_AT_ONCE)
            .map((transcript) => this.survey.look(transcript).catch((error: unknown) => (logFailure(error), [])));
          sightings.push(...(await Promise.all(looks)).flat());
        }
        this.take(sightings, new Set(round.filter(({ isChange }) => isChange).map(({ path }) => path)));
        if (this.scans === 0 && this.pending.size > 0) await sleep(settleMs);
      }
    } finally {
      this.working = undefined;
    }
  }

  private take(sightings: Sighting[], changed: Set<string>): void {
    const { store, conversations, indexer } = this.parts;
    const stale = new Map<number, Sighting>();
    const wanted = sightings.filter((sighting) => this.isWanted(sighting)).sort((a, b) => b.modifiedAt - a.modifiedAt);
    const takeOne = (sighting: Sighting): void => {
      const { agent, id, home, path, cwd, project, parent, stamp } = sighting;
      const { number, ...stored } = conversations.ensure({ agent, id, home, path, cwd, project, parent });
      this.sighted.emit({ sighting, outcome: number });
      if (stored.stamp !== stamp) stale.set(number, sighting);
    };
    if (wanted.length > 0)
      store.transaction(() => wanted.forEach((sighting) => this.isSuperseded(sighting) || takeOne(sighting)));
    for (const [number, { path, stamp }] of stale)
      indexer.sync(number, changed.has(path) ? 'urgent' : 'background', stamp).catch(logFailure);
  }

  private isSuperseded({ agent, id, path }: Sighting): boolean {
    const known = this.parts.conversations.find(agent, id)?.path;
    return Boolean(known && known !== path && existsSync(known) && !supersedes(path, known));
  }

  private isWanted(sighting: Sighting): boolean {
    const known = this.parts.conversations.find(sighting.agent, sighting.id);
    const parent =
      sighting.parent === null ? undefined : this.parts.conversations.find(sighting.agent, sighting.parent);
    // An agent that cannot be told to keep no history has it deleted after its answer.
    const isOneShot = basename(sighting.cwd).startsWith(ASKING_PREFIX);
    if (isOneShot || known?.erased || parent?.erased || this.isSuperseded(sighting)) return false;
    if (!this.scope.excludes(sighting))
      return known !== undefined || sighting.isUnplaced || this.scope.includes(sighting);
    this.sighted.emit({ sighting, outcome: 'excluded' });
    return false;
  }
}
