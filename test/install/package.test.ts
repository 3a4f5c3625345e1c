import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { vsix } from '../../scripts/programs';
import { runProgram } from '../support/programs';
import { puppetSettings } from '../support/puppet';
import { isWindows } from '../support/system';
import { root, World } from '../support/world';

suite('installing outside the checkout', function () {
  this.timeout(600_000);
  let world: World, checkout;

  // npm keeps the user's registry settings, but not those of the script that runs these tests.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache|userconfig)$)/.test(name)),
  );
  async function npm(args, cwd) {
    const { code, out, err } = await runProgram('npm', [...args, '--loglevel=error'], { cwd, env });
    assert.equal(code, 0, err);
    return out;
  }
  const globalVela = () => join(world.folder, 'prefix', isWindows ? '' : 'bin', 'vela');

  setup(async () => {
    world = await World.create();
    checkout = world.project;
    const files = execFileSync('git', ['ls-files', '-co', '--exclude-standard', '-z'], { cwd: root, encoding: 'utf8' });
    for (const file of files.split('\0'))
      if (file && existsSync(join(root, file))) cpSync(join(root, file), join(checkout, file));
    world.git('add', '.');
    world.git('commit', '-qm', 'A fresh checkout');
  });
  teardown(() => world.close());

  async function checkInstalled(vela) {
    const run = (...args) => runProgram(vela, args, { cwd: world.home, env: world.env });
    const { code, out, err } = await run('shell', '--', 'vstat');
    assert.match(out + err, /Shell \(you\)/);
    assert.equal(code, 0);
    await world.configure({ agents: puppetSettings(world) });
    assert.match((await run('shell', '--', 'sh', '-c', 'vspawn --yes task && vstat --follow')).out, /waiting.* task/);
  }

  test('from npm pack in a fresh checkout', async () => {
    const tarball = (await npm(['pack', '--pack-destination', world.folder], checkout)).trim().split('\n').at(-1);
    await npm(
      ['install', '--global', '--prefix', join(world.folder, 'prefix'), join(world.folder, tarball)],
      world.folder,
    );
    await checkInstalled(globalVela());
  });

  test('from a git URL', async () => {
    const app = join(world.folder, 'app');
    mkdirSync(app);
    await npm(['install', '--prefix', app, `git+${pathToFileURL(checkout)}`], app);
    await checkInstalled(join(app, 'node_modules', '.bin', 'vela'));
  });

  test('from a git URL, globally', async () => {
    await npm(
      ['install', '--global', '--prefix', join(world.folder, 'prefix'), `git+${pathToFileURL(checkout)}`],
      world.folder,
    );
    await checkInstalled(globalVela());
  });

  test('the VSIX holds node-pty for Linux, macOS and Windows', () => {
    const names = readFileSync(vsix, 'latin1');
    for (const platform of ['linux', 'darwin', 'win32'])
      for (const arch of ['x64', 'arm64'])
        assert.match(names, new RegExp(`extension/dist/node-pty/prebuilds/${platform}-${arch}/(con)?pty\\.node`));
  });
});
