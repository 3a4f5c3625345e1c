import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile } from '../support/files';
import { until } from '../support/until';
import type { World } from '../support/world';

/**
 * A second extension, which does next to nothing. It saves VS Code's own marks of start-up,
 * and from the extension host's main thread it notes each time that a timer of 2 ms came over 10 ms late.
 */
export function installProbe(world: World) {
  const [folder, log] = [join(world.folder, 'editor', 'extensions', 'test.probe-1.0.0'), join(world.folder, 'blocks')];
  const marks = join(world.folder, 'marks');
  const manifest = { name: 'probe', publisher: 'test', version: '1.0.0', main: 'main.js' };
  writeFile(
    join(folder, 'package.json'),
    JSON.stringify({ ...manifest, engines: { vscode: '^1.100.0' }, activationEvents: ['onStartupFinished'] }),
  );
  writeFile(
    join(folder, 'main.js'),
    `exports.activate = () => {
      setTimeout(() => require('fs').writeFileSync(${JSON.stringify(marks)}, JSON.stringify(MonacoPerformanceMarks.getMarks())), 500);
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
    /** Loading our code and running `activate`, in the window that has just started. */
    async takeActivationMs() {
      const all = await until('the marks', () => JSON.parse(readFileSync(marks, 'utf8')));
      rmSync(marks);
      const at = (event) => all.find(({ name }) => name.includes(`${event}/vela-sessions.`)).startTime;
      return ['LoadExtensionCode', 'ActivateExtension'].reduce(
        (sum, step) => sum + at(`did${step}`) - at(`will${step}`),
        0,
      );
    },
    /** The most processor time that the thread spent in one go, since this was last called. */
    takeLongestBlock() {
      const blocks = readFileSync(log, { encoding: 'utf8', flag: 'a+' }).split('\n').map(Number);
      rmSync(log);
      return Math.max(...blocks);
    },
  };
}
