import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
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
