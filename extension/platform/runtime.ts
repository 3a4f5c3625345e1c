import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { isWithin, type Paths } from './paths';

/** A folder of our bundles, and the program that runs them: Node, or the editor's Electron. */
export interface Runtime {
  node: string;
  folder: string;
}

export const ownRuntime = (): Runtime => ({ node: process.execPath, folder: __dirname });

const STARTED_AFTER_MS = 400;

const WINDOWS_LAUNCHER =
  "require('child_process').spawn(process.execPath, process.argv.slice(1), " +
  "{ detached: true, stdio: [3, 'ignore', 2], windowsHide: true }).unref()";

/** A command that starts Node with the arguments that follow it, and with its own descriptor 3 as Node's input. */
export const launcherOf = ({ node }: Runtime, system = process.platform): [string, ...string[]] =>
  system === 'win32' ? [node, '-e', WINDOWS_LAUNCHER, '--'] : ['/bin/sh', '-c', '"$@" <&3 3<&- &', 'sh', node];

function openLog({ log }: Paths): number | 'ignore' {
  try {
    return openSync(log, 'a', 0o600);
  } catch {
    return 'ignore'; // a sandbox may start a job, and may not write there
  }
}

/**
 * Starts Node as nobody's descendant, through a launcher that exits at once.
 * Stopping the session whose command happened to start a server must not take that server, or its runners, along.
 */
export function startDetached(paths: Paths, runtime: Runtime, args: string[], input = ''): void {
  const [launcher, ...launcherArgs] = launcherOf(runtime);
  const inherited = Object.entries(process.env).filter(([name]) => !/^(VELA_|NODE_OPTIONS$)/.test(name));
  // Only our own copy of the code is ours to write beside. Node has had this cache since 22.1.
  const compileCache = isWithin(runtime.folder, paths.runtimes) && {
    NODE_COMPILE_CACHE: join(runtime.folder, 'compiled'),
  };
  const log = openLog(paths);
  const child = spawn(launcher, [...launcherArgs, ...args], {
    cwd: paths.home,
    env: { ...Object.fromEntries(inherited), VELA_HOME: paths.home, ELECTRON_RUN_AS_NODE: '1', ...compileCache },
    detached: true,
    windowsHide: true,
    // Not on stdin, which Node closes with the launcher's exit, however much is still to be written.
    stdio: ['ignore', 'ignore', log, 'pipe'],
  });
  if (log !== 'ignore') closeSync(log);
  // The caller learns of a failed start by the socket that never answers.
  child.on('error', () => undefined);
  const pipe = child.stdio[3] as Socket | undefined;
  pipe?.on('error', () => undefined).end(input, () => pipe.destroy());
  child.unref();
}

/**
 * For a process that `startDetached` started. Node would write the cache only at an orderly exit,
 * and would have the agents that inherit our environment keep theirs in it.
 */
export function keepCompiledCode(): void {
  delete process.env.NODE_COMPILE_CACHE;
  const { flushCompileCache } = process.getBuiltinModule('node:module') as { flushCompileCache?: () => void };
  setTimeout(() => flushCompileCache?.(), STARTED_AFTER_MS).unref();
}

export const bundlePath = (
  runtime: Runtime,
  name: 'client' | 'vela' | 'server' | 'runner' | 'hook' | 'supervisor' | 'mcp',
): string => join(runtime.folder, `${name}.js`);

export const skillsFolder = (runtime: Runtime): string => join(runtime.folder, 'skills');
