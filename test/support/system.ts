import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import which from 'which';

export const isWindows = process.platform === 'win32';

/** Not /tmp, all of which Codex's sandbox may write to. */
export const temporaryFolder = isWindows ? tmpdir() : '/var/tmp';

/** The least with which the system's own programs work, with these folders first on PATH. */
export function systemEnvironment(home: string, folders: string[]): Record<string, string> {
  if (!isWindows) return { HOME: home, PATH: [...folders, '/usr/bin', '/bin'].join(delimiter), SHELL: '/bin/bash' };
  const { SystemRoot, ComSpec, PATHEXT } = process.env;
  const programs = ['cmd', 'powershell', 'git'].map((name) => dirname(which.sync(name)));
  return {
    ...{ SystemRoot, ComSpec, PATHEXT, HOME: home, USERPROFILE: home, TEMP: tmpdir(), TMP: tmpdir() },
    LOCALAPPDATA: join(home, 'AppData', 'Local'),
    APPDATA: join(home, 'AppData', 'Roaming'),
    PATH: [...folders, ...programs].join(delimiter),
  };
}

const ps = (pid, ...args) => spawnSync('ps', [...args, '-p', String(pid)], { encoding: 'utf8' }).stdout.trim();

export const programOf = (pid) => basename(ps(pid, '-o', 'comm='));

/** Some of a process's variables, if their values have no spaces. */
export function variablesOf(pid, ...names) {
  const shown = ps(pid, 'eww', '-o', 'command=');
  return Object.fromEntries(names.map((name) => [name, new RegExp(`\\s${name}=(\\S*)`).exec(shown)?.[1]]));
}

/** What makes a command count as this agent's own. */
export const identityOf = (pid) => variablesOf(pid, 'VELA_SESSION', 'VELA_TOKEN');
