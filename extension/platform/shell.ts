import { delimiter } from 'node:path';
import which from 'which';
import { searchPath, type Environment } from './environment';

/** The command that runs a script: bash where there is one, else sh or PowerShell. */
export function shellFor(script: string, env: Environment): string[] {
  const bash = which.sync('bash', { path: searchPath(env).join(delimiter), nothrow: true });
  if (process.platform !== 'win32') return [bash ? 'bash' : 'sh', '-c', script];
  // The one in System32 would run it in WSL.
  return bash && !/\\(System32|WindowsApps)\\/i.test(bash)
    ? [bash, '-c', script]
    : ['powershell.exe', '-NoProfile', '-Command', script];
}
