import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, rmdir } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Environment } from '../platform/environment';
import { ifMissing } from '../platform/failures';
import { agentHome, userHome } from './agent';
import { drivers } from './index';
import { readObject } from './sideFile';

/** In each folder that we install: the digest of every file as we wrote it. */
const RECEIPT = '.vela-installed.json';

export interface InstalledSkill {
  name: string;
  path: string;
  /** One that is `edited` or `foreign` is never touched. */
  state: 'installed' | 'outdated' | 'missing' | 'edited' | 'foreign';
}

type Files = Map<string, Buffer>;

const digestOf = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');

async function filesIn(folder: string): Promise<Files> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return new Map(await Promise.all(paths.map(async (path) => [relative(folder, path), await readFile(path)] as const)));
}

/** The folder that most agents read, and the own one of each agent that does not and has been used here. */
function skillFolders(env: Environment): string[] {
  const own = drivers.filter(({ readsSharedSkills }) => !readsSharedSkills).map((driver) => agentHome(driver, env));
  return [join(userHome(env), '.agents'), ...own.filter((home) => existsSync(home))].map((home) =>
    join(home, 'skills'),
  );
}

async function stateOf(path: string, wanted: Files): Promise<InstalledSkill['state']> {
  if (!existsSync(path)) return 'missing';
  if (!existsSync(join(path, RECEIPT))) return 'foreign';
  const written = await readObject(join(path, RECEIPT));
  let isCurrent = true;
  for (const name of new Set([...wanted.keys(), ...Object.keys(written)])) {
    const bytes = await readFile(join(path, name)).catch(ifMissing(undefined));
    if (bytes && digestOf(bytes) !== written[name]) return 'edited';
    isCurrent &&= bytes !== undefined && wanted.get(name)?.equals(bytes) === true;
  }
  return isCurrent ? 'installed' : 'outdated';
}

/** Only the files that we wrote, and their folders if that leaves them empty. */
async function remove(path: string): Promise<void> {
  for (const name of [...Object.keys(await readObject(join(path, RECEIPT))), RECEIPT]) {
    if (name.includes('..')) continue;
    await rm(join(path, name), { force: true });
    await rmdir(dirname(join(path, name))).catch(() => undefined);
  }
}

/** The receipt first, so that a folder which is left half written is still known as ours. */
async function write(path: string, files: Files): Promise<void> {
  const receipt = JSON.stringify(Object.fromEntries([...files].map(([name, bytes]) => [name, digestOf(bytes)])));
  for (const [name, bytes] of [[RECEIPT, receipt] as const, ...files]) {
    await mkdir(dirname(join(path, name)), { recursive: true });
    await writeFileAtomic(join(path, name), bytes);
  }
}

/** Our skills in the user's own folders, for agents that we do not start or cannot hand them to. Returns how each stands afterwards. */
export async function manageSkills(
  action: 'status' | 'install' | 'remove',
  source: string,
  env: Environment,
): Promise<InstalledSkill[]> {
  const skills: InstalledSkill[] = [];
  for (const name of (await readdir(source)).sort()) {
    const files = await filesIn(join(source, name));
    for (const path of skillFolders(env).map((folder) => join(folder, name))) {
      const before = await stateOf(path, files);
      const isOurs = before === 'installed' || before === 'outdated';
      if ((action === 'remove' && isOurs) || (action === 'install' && before === 'outdated')) await remove(path);
      if (action === 'install' && (before === 'missing' || before === 'outdated')) await write(path, files);
      skills.push({ name, path, state: await stateOf(path, files) });
    }
  }
  return skills;
}
