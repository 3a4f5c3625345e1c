import { posix, win32, type PlatformPath } from 'node:path';

/** What differs between systems takes one of these, so that all can be tested on any. */
export type System = NodeJS.Platform;

export const pathRules = (system: System): PlatformPath => (system === 'win32' ? win32 : posix);

/** What goes before a script among PowerShell's arguments. */
export const POWERSHELL_FLAGS = ['-NoProfile', '-NonInteractive', '-Command'];
