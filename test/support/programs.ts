import spawn from 'cross-spawn';
import * as fs from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { text } from 'node:stream/consumers';
import { ARGUMENTS_VARIABLE } from '../../extension/platform/windowsScripts';
import { writeFile } from './files';
import { isWindows, slashed } from './system';

/** A program written in JavaScript, as npm would install it. Returns the path that starts it. */
export function writeProgram(path, source) {
  writeFile(path, `#!/usr/bin/env node\n${source}\n`, 0o755);
  return isWindows ? writeFile(`${path}.cmd`, `@node "%~dp0\\${basename(path)}" %*\r\n`) : path;
}

/** Puts a program of the rig into a folder, as npm would have. */
export function linkProgram(modules, name, folder) {
  const own = join(modules, '.bin', name);
  if (!isWindows) return fs.symlinkSync(own, join(folder, name));
  const way = relative(folder, modules);
  const moved = (shim, from, to) =>
    writeFile(join(folder, shim), fs.readFileSync(join(dirname(own), shim), 'utf8').replaceAll(from, to), 0o755);
  moved(`${name}.cmd`, '%dp0%\\..', `%dp0%\\${way}`);
  moved(name, '$basedir/..', `$basedir/${slashed(way)}`);
}

export function runProgram(program, args, { input = '' as string | Buffer, ...options }: any) {
  // On Windows our commands get their arguments as PowerShell hands them over, since cmd.exe cannot carry every text.
  if (isWindows && /^v[a-z-]+$/.test(basename(program)))
    [args, options.env] = [[], { ...options.env, [ARGUMENTS_VARIABLE]: JSON.stringify(args) }];
  const child = spawn(program, args, options);
  child.stdin.on('error', () => undefined).end(input);
  const exit = new Promise<number>((resolve, reject) => child.on('error', reject).on('close', resolve));
  return Promise.all([exit, text(child.stdout), text(child.stderr)]).then(([code, out, err]) => ({ code, out, err }));
}
