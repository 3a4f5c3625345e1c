import { join } from 'node:path';
import { linkToRunner } from '../../extension/protocol/runnerLink';
import { writeProgram } from './programs';
import type { World } from './world';

/** For load and timing: a stand-in for Claude Code that prints whatever it is sent, so that a test can time its signals. */
export function puppetSettings(world: World, firstLines = '') {
  const source = `const { stdin, stdout } = process;
    stdin.setRawMode?.(true);
    ${firstLines}
    stdout.write('\\x1b]7501;state=done\\x07');
    stdin.pipe(stdout);`;
  return { claude: { executable: writeProgram(join(world.folder, 'puppet'), source) } };
}

export async function holdPuppet(world: World, id) {
  const link = await linkToRunner(
    world.paths,
    (await world.call('sessions.peek', { session: id })).socket,
    () => undefined,
  );
  world.onClose(() => link.close());
  return {
    report: (state) => link.send({ type: 'input', data: `\x1b]7501;state=${state}\x07` }),
  };
}
