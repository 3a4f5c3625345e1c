import spawn from 'cross-spawn';
import type { SpawnSyncOptions } from 'node:child_process';
import { join } from 'node:path';

export const root = join(__dirname, '..');
export const vsix = join(root, 'vela-sessions.vsix');

export const succeeds = (program: string, args: string[], options: SpawnSyncOptions = {}): boolean =>
  spawn.sync(program, args, { cwd: root, stdio: 'inherit', ...options }).status === 0;

export function run(program: string, args: string[], options: SpawnSyncOptions = {}): void {
  if (!succeeds(program, args, options)) throw new Error(`${[program, ...args].join(' ')} failed`);
}

export function main(task: () => Promise<void>): void {
  task().catch((error: unknown) => {
    console.error(error instanceof Error ? error.message : error);
    process.exit(1);
  });
}
