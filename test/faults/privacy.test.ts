import assert from 'node:assert/strict';
import { chmodSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Paths } from '../../extension/platform/paths';
import { writeFile } from '../support/files';
import { runProgram } from '../support/programs';
import { puppetSettings } from '../support/puppet';
import { posixSuite } from '../support/system';
import { World } from '../support/world';

const NOBODY = 65534;
const TRY_AS_NOBODY = `
  process.setgroups([]); process.setgid(${NOBODY}); process.setuid(${NOBODY});
  const open = (path) => path.endsWith('.sock') ? events.once(net.connect(path), 'connect') : fs.promises.open(path);
  Promise.all(process.argv.slice(1).map((path) => open(path).then(() => 'opened', ({ code }) => code)))
    .then((results) => (console.log(JSON.stringify(results)), process.exit()));`;

/** Only root can become another user. Anyone else has the modes to go by, which is all that the system does. */
async function asAnotherUser(paths: string[]) {
  if (process.getuid() === 0)
    return JSON.parse((await runProgram(process.execPath, ['-e', TRY_AS_NOBODY, ...paths], {})).out);
  const isOpen = (path, bit) => statSync(path).mode & bit && (path === '/' || isOpen(dirname(path), 0o001));
  return paths.map((path) => (isOpen(path, 0o004) ? 'opened' : 'EACCES'));
}

posixSuite('another user of the machine', () => {
  let world: World, mask;
  setup(async () => {
    mask = process.umask(0);
    world = await World.create();
    chmodSync(world.folder, 0o755);
  });
  teardown(() => (process.umask(mask), world.close()));

  for (const [what, name] of [
    ['that was open to all', 'data'],
    ['whose sockets need a shorter name', 'long'.repeat(30)],
  ])
    test(`reaches no socket and no file of a data folder ${what}, nor a backup`, async () => {
      const paths = (world.paths = new Paths((world.env.VELA_HOME = join(world.home, name))));
      mkdirSync(paths.home, { mode: 0o777 });
      const shell = await world.shell();
      await world.configure({ agents: puppetSettings(world) });
      await shell.spawn('claude', 'secret');
      await shell.json('vrun', ['job', 'echo', 'secret']);
      const backup = join(world.home, 'backup.db');
      await world.velaJson(['backup', backup]);

      const sockets = readdirSync(paths.run).filter((each) => each.endsWith('.sock'));
      assert.ok(sockets.length >= 3, 'the server, a runner and its hooks');
      const ours = [...sockets.map((each) => paths.socket(each)), paths.store, paths.jobs, paths.bin, backup];
      assert.deepEqual(await asAnotherUser([writeFile(join(world.home, 'public'), ''), ...ours]), [
        'opened',
        ...ours.map(() => 'EACCES'),
      ]);
    });
});
