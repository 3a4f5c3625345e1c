import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Paths } from '../../extension/platform/paths';
import { pidExists } from '../../extension/platform/processes';
import { writeFile } from '../support/files';
import { writeProgram } from '../support/programs';
import { claudeTranscript } from '../support/transcripts';
import { until } from '../support/until';
import { World, type Shell } from '../support/world';

suite('on any system, with a data folder whose name is long and has spaces and other scripts', () => {
  let world: World, shell: Shell;
  suiteSetup(async () => {
    world = await World.create();
    world.env.VELA_HOME = join(world.home, 'Иван & 你好 (100%)', 'deep'.repeat(15));
    world.paths = new Paths(world.env.VELA_HOME);
    shell = await world.shell();
  });
  suiteTeardown(() => world.close());
  const script = (name, source) => writeFile(join(world.folder, name), source, 0o755);
  /** It has a child that outlives it if only it is killed, and notes the pid. */
  const WITH_CHILD = `const { pid } = require('child_process').spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { detached: true, stdio: 'ignore' });`;

  test('history is imported, searched and read', async () => {
    claudeTranscript(world.home, world.project).add('Где живёт wombat?', { answer: 'In a burrow.' });
    await world.velaJson(['import']);
    const [{ session }] = (await shell.json('vsearch', ['"живет wombat"'])).results;
    assert.equal(await shell.answer(session.id), 'In a burrow.');
  });

  test('a job outlives a killed server with its true exit code, and is killed with its children', async () => {
    const gate = join(world.folder, 'gate');
    const waits = script(
      'waits.js',
      `setInterval(() => require('fs').existsSync(process.argv[2]) && process.exit(7), 50)`,
    );
    await shell.json('vrun', ['--background', 'waits', 'node', waits, gate]);
    process.kill(await world.serverPid(), 'SIGKILL');
    writeFile(gate, '');
    assert.equal(
      JSON.parse((await shell.run('vrun', ['--json', '--output', 'waits', '--wait', '60'])).out).exitCode,
      7,
    );

    const tree = script('tree.js', `${WITH_CHILD} console.log(pid)`);
    await shell.json('vrun', ['--background', 'tree', 'node', tree]);
    const pid = await until('the pid', async () => Number((await shell.json('vrun', ['--output', 'tree'])).tail));
    assert.equal((await shell.json('vrun', ['--kill', 'tree'])).state, 'killed');
    await until('the child to end', () => !pidExists(pid));
  });

  test('an agent installed by npm gets 20 KB of lines whole, and is stopped with its children (scenario 22)', async () => {
    const seen = join(world.folder, 'seen.json');
    const executable = writeProgram(
      join(world.folder, 'agent'),
      `${WITH_CHILD}
      require('fs').writeFileSync(${JSON.stringify(seen)}, JSON.stringify({ task: process.argv.at(-1), pids: [process.pid, pid] }))`,
    );
    await world.configure({ agents: { claude: { executable } } });
    const task = 'A "quoted" line & 100%PATH% \\\n'.repeat(700) + 'Конец';
    const { session } = await shell.json('vspawn', ['--yes', '-'], { input: task });
    const { task: given, pids } = await until('the agent', () => JSON.parse(readFileSync(seen, 'utf8')));
    assert.equal(given, task);
    await shell.reaches(session.id, { pid: pids[0] });
    await world.velaJson(['sessions', 'stop', session.id]);
    await until('both to end', () => !pids.some(pidExists));
  });
});
