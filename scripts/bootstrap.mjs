// Runs scripts/<task>.ts, installing the dependencies first if need be. It is JavaScript so that it runs before they exist.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, unlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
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

// `npm install -g <git URL>` builds in a temporary clone, and by mistake links that clone in the package's place.
// npm would then unpack into the link and delete the clone, so the link is turned back into a folder.
if (process.env.npm_config_global === 'true' && basename(root).startsWith('git-clone')) {
  const modules = process.platform === 'win32' ? 'node_modules' : 'lib/node_modules';
  const installed = join(process.env.npm_config_global_prefix ?? '', modules, process.env.npm_package_name ?? '');
  if (lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink() && realpathSync(installed) === root) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}
