import type { Environment } from './environment';
import { findProgram } from './programs';
import { POWERSHELL_FLAGS } from './system';

// The commands that run a script, on each system.

/** Left alone, PowerShell prints in the console's code page, and turns every failing exit code into 1. */
export const inPowerShell = (script: string, program = 'powershell.exe'): string[] => [
  ...[program, ...POWERSHELL_FLAGS],
  `[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); ${script}\n` +
    'if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }',
];

/** For a script that an agent or a project wrote: bash where there is one, else sh or PowerShell. */
export function inBash(script: string, env: Environment, system = process.platform): string[] {
  const bash = findProgram('bash', env);
  if (system !== 'win32') return [bash ? 'bash' : 'sh', '-c', script];
  // Those would run it in WSL.
  return bash && !/[\\/](System32|WindowsApps)[\\/]/i.test(bash) ? [bash, '-c', script] : inPowerShell(script);
}

export const userShell = (env: Environment, system = process.platform): string =>
  system === 'win32' ? (env.ComSpec ?? 'cmd.exe') : env.SHELL || '/bin/sh';

/** For a script that the user typed. */
export const inUserShell = (script: string, env: Environment, system = process.platform): string[] =>
  system === 'win32' ? inPowerShell(script) : [userShell(env, system), '-c', script];
