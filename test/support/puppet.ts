import { join } from 'node:path';
import { linkToRunner } from '../../extension/protocol/runnerLink';
import { writeFile, type World } from './world';

/** For load and timing: a stand-in for Claude Code that prints whatever it is sent, so that a test can time its signals. */
export function puppetSettings(world: World, firstCommand = '') {
  const script = `#!/bin/sh\n${firstCommand}\nstty raw -echo\nprintf '\\033]7501;state=done\\007'\nexec cat\n`;
  return { claude: { executable: writeFile(join(world.folder, 'puppet'), script, 0o755) } };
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
