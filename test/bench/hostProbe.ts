import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile, type World } from '../support/world';

export const PROBE_TITLE = 'Empty Probe';

/**
 * A second extension, which does next to nothing. Its activation time is VS Code's own floor,
 * and from the extension host's main thread it notes each time that a timer of 2 ms came over 10 ms late.
 */
export function installProbe(world: World) {
  const [folder, log] = [join(world.folder, 'editor', 'extensions', 'test.probe-1.0.0'), join(world.folder, 'blocks')];
  const manifest = { name: 'probe', displayName: PROBE_TITLE, publisher: 'test', version: '1.0.0', main: 'main.js' };
  writeFile(
    join(folder, 'package.json'),
    JSON.stringify({ ...manifest, engines: { vscode: '^1.100.0' }, activationEvents: ['onStartupFinished'] }),
  );
  writeFile(
    join(folder, 'main.js'),
    `exports.activate = () => {
      const cpuMs = () => (({ user, system }) => (user + system) / 1000)(process.threadCpuUsage());
      let [last, lastCpu] = [performance.now(), cpuMs()];
      setInterval(() => {
        const [now, cpu] = [performance.now(), cpuMs()];
        if (now - last > 12) require('fs').appendFileSync(${JSON.stringify(log)}, (cpu - lastCpu) + '\\n');
        [last, lastCpu] = [now, cpu];
      }, 2);
    };`,
  );
  return {
    /** The most processor time that the thread spent in one go, since this was last called. */
    takeLongestBlock() {
      const blocks = readFileSync(log, { encoding: 'utf8', flag: 'a+' }).split('\n').map(Number);
      rmSync(log);
      return Math.max(...blocks);
    },
  };
}
