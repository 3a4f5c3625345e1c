import { dirname } from 'node:path';
import type { Choices, Driver } from '../agents/agent';
import { asStrings } from '../platform/json';
import { isWithin } from '../platform/paths';
import { untrustedFolder } from '../protocol/errors';
import type { Store } from '../store/store';
import { projectOf } from './projects';
import type { Windows } from './windows';

const withAncestors = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...withAncestors(dirname(folder))];

/** Folders whose agent configuration may run. An agent in a chat would not ask, as it does in a terminal. */
export class Trust {
  constructor(
    private readonly store: Store,
    private readonly windows: Windows,
  ) {}

  /** For a folder in which a person has run `vela` by hand. It vouches for that project, not for all below it. */
  add(project: string): void {
    const known = asStrings(this.store.fact('trusted'));
    if (!known.includes(project)) this.store.setFact('trusted', [...known, project]);
  }

  async check(driver: Driver, { cwd, env }: Choices): Promise<void> {
    if (!driver.trusts) return;
    const project = await projectOf(cwd);
    // Only a window that VS Code trusts connects at all.
    const opened = this.windows.all.flatMap(({ folders }) => folders);
    if (opened.some((folder) => isWithin(cwd, folder) || isWithin(project, folder))) return this.add(project);
    if (asStrings(this.store.fact('trusted')).includes(project)) return;
    const own = withAncestors(cwd).filter((folder) => isWithin(folder, project));
    for (const folder of new Set([...own, cwd, project])) if (await driver.trusts(folder, env)) return;
    throw untrustedFolder(driver.title, cwd);
  }
}
