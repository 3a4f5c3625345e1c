import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { VERSION } from '../../extension/protocol/version';
import { runProgram } from '../support/programs';
import { until } from '../support/until';
import type { Workbench } from '../support/workbench';
import { killIfAlive, root, type World } from '../support/world';

/** The data folder on a disk of its own, which can be filled. */
export function mountSmallDisk({ paths }: World) {
  execFileSync('mkdir', ['-p', paths.home]);
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=256m', 'tmpfs', paths.home]);
  return () => execFileSync('umount', ['-l', paths.home]);
}

export function commandLine(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return ''; // it has just ended
  }
}

/** A copy of the build that calls itself the next version. Returns its `vela`. */
function newerBuild(world: World) {
  const folder = join(world.folder, 'update');
  cpSync(join(root, 'dist'), folder, { recursive: true });
  const server = join(folder, 'server.js');
  writeFileSync(server, readFileSync(server, 'utf8').replaceAll(`"${VERSION}"`, '"99.0.0"'));
  writeFileSync(join(folder, 'build-id'), 'update');
  return join(folder, 'vela.js');
}

/** What can go wrong, by name. `killed` gets the command line of each runner, agent or supervisor that is ended. */
export function faultsOf(world: World, windows: Workbench[], pick, killed: (line: string) => void) {
  const server = () => until('a server', () => world.call('server.info'));
  const killOne = (pattern) => async () => {
    const victim = pick((await world.processes()).filter(({ pid }) => pattern.test(commandLine(pid))));
    if (!victim) return;
    killed(commandLine(victim.pid));
    killIfAlive(victim.pid);
  };
  const reload = async (window: Workbench) => {
    await window.page.reload();
    await window.ready();
  };
  const update = newerBuild(world);
  return {
    'kill a runner': killOne(/runner\.js/),
    'kill an agent': killOne(/fakeKiro/),
    'kill a supervisor': killOne(/supervisor\.js/),
    'reload a window': () => reload(pick(windows)),
    async 'kill the server'() {
      const { pid, host } = await server();
      killIfAlive(pid);
      // It was a window's extension host, which VS Code restarts only so often.
      if (host === 'editor') for (const window of windows) await reload(window);
    },
    async 'pause the server'() {
      const { pid } = await server();
      killIfAlive(pid, 'SIGSTOP');
      await sleep(pick([1000, 3000, 6000]));
      killIfAlive(pid, 'SIGCONT');
    },
    async 'fill the disk'() {
      const ballast = join(world.paths.home, 'ballast');
      await runProgram('dd', ['if=/dev/zero', `of=${ballast}`, 'bs=1M'], {});
      await sleep(3000);
      rmSync(ballast);
    },
    async 'update the extension'() {
      if ((await server()).version !== VERSION) return;
      world.start('node', [update, 'serve'], { stdio: 'ignore' });
      await until('the newer server', async () => (await server()).version !== VERSION);
    },
  };
}
