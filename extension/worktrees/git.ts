import { execFile } from 'node:child_process';
import type { Environment } from '../platform/environment';
import { errorCode } from '../platform/failures';
import { plainText } from '../platform/plainText';
import { gitFailed } from '../protocol/errors';

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const MAX_SAID_LENGTH = 2000;
/** A hook or a file monitor may be a file that a sandboxed agent has written, and we run outside its sandbox. */
const RUN_NOTHING = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false'];
/** A worktree lies deeper than its checkout, so on Windows it is the first to pass 260 characters. */
const LONG_PATHS = ['-c', 'core.longpaths=true'];
/** Whoever asks may be a git hook, whose variables would point git elsewhere. */
const OF_ANOTHER_REPOSITORY = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|PREFIX|NAMESPACE)$/;

export interface Place {
  cwd: string;
  /** Given for a worktree, whose own `.git` file an agent could have pointed at a configuration of its making. */
  gitDir?: string;
  env?: Environment;
  indexFile?: string;
}

export interface GitResult {
  code: number;
  bytes: Buffer;
  out: string;
  said: string;
}

export function tryGit({ cwd, gitDir, env, indexFile }: Place, ...args: string[]): Promise<GitResult> {
  const inherited = Object.entries(env ?? process.env).filter(([name]) => !OF_ANOTHER_REPOSITORY.test(name));
  const options = {
    env: {
      ...Object.fromEntries(inherited),
      ...(gitDir && { GIT_DIR: gitDir, GIT_WORK_TREE: cwd }),
      ...(indexFile && { GIT_INDEX_FILE: indexFile }),
      // Looking must not take the lock that an agent's own git needs.
      GIT_OPTIONAL_LOCKS: '0',
      GIT_TERMINAL_PROMPT: '0',
    },
    encoding: 'buffer',
    maxBuffer: MAX_OUTPUT_BYTES,
    windowsHide: true,
  } as const;
  const allArgs = ['-C', cwd, ...RUN_NOTHING, ...LONG_PATHS, ...args];
  return new Promise((resolve, reject) => {
    const child = execFile('git', allArgs, options, (error, bytes, stderr) => {
      if (errorCode(error))
        return reject(
          gitFailed('itself', errorCode(error) === 'ENOENT' ? 'it is not on PATH.' : String(error?.message)),
        );
      const said = plainText(stderr.toString()).trim().slice(-MAX_SAID_LENGTH);
      resolve({ code: error ? Number(error.code ?? 128) : 0, bytes, out: bytes.toString().replace(/\n$/, ''), said });
    });
    child.stdin?.end();
  });
}

/** What it prints, less the last newline. It throws git's own words if it fails. */
export async function git(place: Place, ...args: string[]): Promise<string> {
  const { code, out, said } = await tryGit(place, ...args);
  if (code !== 0) throw gitFailed(args.find((arg) => /^[a-z-]+$/.test(arg) && arg !== '-c') ?? '', said || out);
  return out;
}

/** For output under `-z`. */
export const fields = (out: string): string[] => out.split('\0').filter(Boolean);

export async function commitOf(place: Place, name: string): Promise<string | undefined> {
  const { code, out } = await tryGit(place, 'rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`);
  return code === 0 ? out : undefined;
}

/** Null if HEAD is detached. */
export const currentBranch = async (place: Place): Promise<string | null> =>
  (await git(place, 'branch', '--show-current')) || null;

/** One line for each commit of a range. */
export const commitLines = async (place: Place, ...range: string[]): Promise<string[]> =>
  fields(await git(place, 'log', '-z', '--no-show-signature', '--format=%h %s', ...range, '--'));

/** The first of `name`, `name-2`, `name-3`… that is no branch, nor the folder of one. */
export async function freeBranch(place: Place, name: string): Promise<string> {
  const taken = (await git(place, 'for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads'))
    .toLowerCase()
    .split('\n');
  for (let count = 1; ; count++) {
    const candidate = count === 1 ? name : `${name}-${count}`;
    if (!taken.some((each) => each === candidate || each.startsWith(`${candidate}/`))) return candidate;
  }
}
