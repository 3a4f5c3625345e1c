import { resolve, sep } from 'node:path';
import { minimatch } from 'minimatch';
import untildify from 'untildify';
import * as z from 'zod/mini';
import { readers } from '../agents';
import { agentHome } from '../agents/agent';
import type { Environment } from '../platform/environment';
import { isWithin } from '../platform/paths';
import type { StoredSettings } from '../sessions/settings';
import type { Store } from '../store/store';

const Home = z.object({ agent: z.string(), folder: z.string() });
export type Home = z.infer<typeof Home>;

const Saved = z.object({ homes: z.array(Home), projects: z.array(z.string()), all: z.boolean() });

export interface Place {
  cwd: string;
  project: string;
}

const slashed = (path: string): string => path.replaceAll(sep, '/');

/** Which conversations are taken: those of imported projects from then on, and those of folders that have been open. */
export class Scope {
  private saved: z.infer<typeof Saved>;
  private readonly opened: Place[] = [];

  constructor(
    private readonly store: Store,
    private readonly settings: StoredSettings,
  ) {
    this.saved = Saved.parse(store.fact('history') ?? { homes: [], projects: [], all: false });
  }

  get homes(): Home[] {
    return this.saved.homes;
  }

  get includesAll(): boolean {
    return this.saved.all;
  }

  /** Notes where the agents keep their history in this environment. */
  addHomes(env: Environment): void {
    const homes = readers.flatMap((reader) =>
      [agentHome(reader, env), ...(reader.otherHomes?.(env) ?? [])].map((folder) => ({ agent: reader.name, folder })),
    );
    const isNew = ({ agent, folder }: Home): boolean =>
      !this.homes.some((home) => home.agent === agent && home.folder === folder);
    this.save({ homes: [...this.homes, ...homes.filter(isNew)] });
  }

  /** With no project, every one. */
  addImported(project: string | undefined): void {
    this.save(project === undefined ? { all: true } : { projects: [...new Set([...this.saved.projects, project])] });
  }

  addOpened(place: Place): void {
    if (!this.opened.some(({ cwd }) => cwd === place.cwd)) this.opened.push(place);
  }

  includes(place: Place): boolean {
    const isOpen = ({ cwd, project }: Place): boolean => place.project === project || isWithin(place.cwd, cwd);
    const isImported = (project: string): boolean => place.project === project || isWithin(place.cwd, project);
    return (
      this.saved.all ||
      this.saved.projects.some(isImported) ||
      (this.settings.current.history.discover && this.opened.some(isOpen))
    );
  }

  /** A pattern covers the folders that it matches, and all below them. */
  excludes({ cwd, project }: Place): boolean {
    return this.settings.current.history.exclude.some((written) => {
      const expanded = untildify(written);
      const pattern = slashed(expanded)
        .replace(/\/+$/, '')
        .replace(/^(?!\/|[a-z]:|\*\*)/i, '**/');
      const matches = (path: string): boolean =>
        isWithin(path, resolve(sep, expanded)) || minimatch(`${slashed(path)}/`, `${pattern}/**`, { dot: true });
      return matches(cwd) || matches(project);
    });
  }

  private save(changes: Partial<z.infer<typeof Saved>>): void {
    this.store.setFact('history', { ...this.saved, ...changes });
    this.saved = { ...this.saved, ...changes };
  }
}
