// Runs scripts/<task>.ts, installing the dependencies first if need be. It is JavaScript so that it runs before they exist.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';

const root = join(import.meta.dirname, '..');
const [task, ...args] = process.argv.slice(2);

function run(program, programArgs, options) {
  const { status } = spawnSync(program, programArgs, { cwd: root, stdio: 'inherit', ...options });
  if (status !== 0) process.exit(status ?? 1);
}

const stamp = join(root, 'node_modules', '.installed');
const wanted = createHash('sha256')
  .update(readFileSync(join(root, 'package-lock.json')))
  .digest('hex');
// Inside `npm install` the tree is npm's own, unless the install is global: that one leaves out what a build needs.
const isInstalling = process.env.npm_lifecycle_event === 'prepare' && existsSync(join(root, 'node_modules', 'tsx'));
if (!isInstalling && !(existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted)) {
  const local = ['--global=false', '--location=project', '--dry-run=false', '--prefix=.', '--include=dev'];
  run('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', ...local], {
    shell: process.platform === 'win32',
    stdio: ['ignore', 2, 2],
  });
  writeFileSync(stamp, wanted);
}

run(process.execPath, ['--import', 'tsx', join('scripts', `${task}.ts`), ...args]);
