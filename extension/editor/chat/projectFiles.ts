import { execFile } from 'node:child_process';
import { relative, resolve, sep } from 'node:path';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { rankPaths } from './rankPaths';

const FRESH_MS = 5000;
const MAX_OFFERED = 30;
const MAX_OUTSIDE_GIT = 50_000;
const MAX_LISTING_BYTES = 100_000_000;

/** VS Code's own search knows nothing of .gitignore through its stable API, so git is asked first. */
async function listFiles(cwd: string): Promise<string[]> {
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  // Not started in the project: Windows would run a git.exe that lay there.
  const options = { maxBuffer: MAX_LISTING_BYTES, windowsHide: true };
  const listed = await promisify(execFile)('git', ['-C', cwd, ...args], options).then(
    ({ stdout }) => [...new Set(stdout.split('\0'))].filter(Boolean),
    // There is no git, or this is no repository.
    () => [],
  );
  if (listed.length > 0) return listed;
  const all = new vscode.RelativePattern(vscode.Uri.file(cwd), '**');
  const found = await vscode.workspace.findFiles(all, '**/{node_modules,.git,.hg,.svn}/**', MAX_OUTSIDE_GIT);
  return found.map(({ fsPath }) => relative(cwd, fsPath).replaceAll(sep, '/'));
}

/** Completes `@file`. One listing serves all the letters of a name. */
export class ProjectFiles {
  private listing: { cwd: string; usedAt: number; paths: Promise<string[]> } | undefined;

  async find(cwd: string, query: string): Promise<string[]> {
    const usedAt = Date.now();
    const kept = query !== '' && this.listing?.cwd === cwd && usedAt - this.listing.usedAt < FRESH_MS;
    const paths = (kept ? this.listing?.paths : undefined) ?? listFiles(cwd);
    this.listing = { cwd, usedAt, paths };
    return rankPaths(await paths, query, MAX_OFFERED);
  }
}

/** Opens `path`, `path:line` or `path#Lline`, as an agent wrote it: so only as text, and never on another host. */
export async function openFile(cwd: string, reference: string): Promise<void> {
  const [, path = '', line = '1'] = /^([^]*?)(?:(?::|#L)(\d+)(?:[:C-]L?\d+)*)?$/.exec(reference) ?? [];
  if (/^[\\/]{2}/.test(path)) throw new Error(`${path} is not a file on this machine.`);
  const position = new vscode.Position(Math.max(0, Number(line) - 1), 0);
  await vscode.window.showTextDocument(vscode.Uri.file(resolve(cwd, path)), {
    selection: new vscode.Range(position, position),
  });
}
