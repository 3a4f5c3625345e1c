import ignore from 'ignore';
import { Minimatch } from 'minimatch';
import { constants } from 'node:fs';
import { cp, mkdir, readFile, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errorMessage, ifMissing } from '../platform/failures';
import { isWithin } from '../platform/paths';
import { fields, git, type Place } from './git';

const LIST = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard'];

/** Ignored files, and in place of its files each folder that holds nothing else. */
export const ignoredEntries = async (place: Place): Promise<string[]> =>
  fields(await git(place, ...LIST, '--directory'));

async function includeLines(top: string): Promise<string[]> {
  const bytes = await readFile(join(top, '.worktreeinclude')).catch(ifMissing(Buffer.alloc(0)));
  if (bytes.includes(0)) throw new Error('.worktreeinclude is not UTF-8 text (it may be UTF-16). Save it as UTF-8.');
  return new TextDecoder().decode(bytes).split(/\r\n?|\n/);
}

/**
 * The ignored files that `.worktreeinclude` (in .gitignore's syntax) or the globs name. A folder that is ignored as a
 * whole is entered only if a pattern leads there, so that `*.pem` brings no scraps of node_modules.
 */
export async function includedFiles(source: Place, globs: string[]): Promise<string[]> {
  const lines = (await includeLines(source.cwd)).filter((line) => line.trim() && !line.startsWith('#'));
  if (lines.length + globs.length === 0) return [];
  const rules = ignore({ ignorecase: false }).add(lines);
  const compile = (glob: string): Minimatch =>
    new Minimatch(glob.trim().replace(/^\.?\/|\/$/g, ''), { dot: true, nonegate: true });
  const matchers = globs.flatMap((glob) => [compile(glob), compile(`${glob.replace(/\/$/, '')}/**`)]);
  const paths = [...lines, ...globs].filter((pattern) => pattern.includes('/')).map(compile);
  const isNamed = (entry: string): boolean => rules.ignores(entry) || matchers.some((each) => each.match(entry));
  const leadsInto = (folder: string): boolean =>
    paths.some((each) =>
      each.pattern.startsWith('**/')
        ? folder.split('/').includes(each.pattern.split('/')[1] ?? '')
        : each.match(folder.slice(0, -1), true),
    );

  const entries = await ignoredEntries(source);
  const entered = entries.filter((entry) => entry.endsWith('/') && (isNamed(entry) || leadsInto(entry)));
  const inside = entered.length > 0 ? fields(await git(source, '--literal-pathspecs', ...LIST, '--', ...entered)) : [];
  return [...new Set([...entries.filter((entry) => !entry.endsWith('/')), ...inside])].filter(isNamed);
}

/** Links are copied as links, nothing is overwritten, and nothing is written through a link. Returns what went wrong. */
export async function copyFiles(files: string[], from: string, to: string): Promise<string[]> {
  const problems: string[] = [];
  const made = new Set([to]);
  async function makeFolder(folder: string): Promise<void> {
    if (made.has(folder)) return;
    await makeFolder(dirname(folder));
    await mkdir(folder, { recursive: true });
    if (!isWithin(await realpath(folder), to)) throw new Error('its folder is a link that leaves the worktree');
    made.add(folder);
  }
  const options = { recursive: true, force: false, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE };
  for (const file of files) {
    try {
      await makeFolder(dirname(join(to, file)));
      await cp(join(from, file), join(to, file), options);
    } catch (error) {
      problems.push(`${file} was not copied: ${errorMessage(error)}.`);
    }
  }
  return problems;
}
