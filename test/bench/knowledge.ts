import assert from 'node:assert/strict';
import { appendFileSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GRAPH_FOLDER } from '../../extension/protocol/graph';
import { codegraphFolder, withCodegraph } from '../support/knowledge';
import { root, type World } from '../support/world';
import { realText, writeVault } from './corpus';
import { inWorld, memoryMb, percentile, report, timeCommand, timed, unitN } from './measure';

/** Real code that nothing here was tuned to: the sources of some of our dependencies. */
const SOURCES = ['zod/src', 'eslint/lib', 'mocha/lib', 'preact/src', 'undici/lib'];

/** Each query, and the `codegraph` command that answers the same. */
const CODE_QUERIES = [
  ['search safeParse', 'query safeParse'],
  ['explore how are rule options validated', 'explore how are rule options validated'],
  ['node FlatConfigArray', 'node FlatConfigArray'],
  ['callers getStaticPropertyName', 'callers getStaticPropertyName'],
  ['callees runRules', 'callees runRules'],
  ['impact getStaticPropertyName', 'impact getStaticPropertyName --depth 3'],
  ['path eslint/lib/linter/linter.js#verifyAndFix runRules'],
  ['files', 'files'],
  ['status', 'status'],
];

function writeRepository(world: World) {
  for (const source of SOURCES)
    cpSync(join(root, 'node_modules', source), join(world.project, source), { recursive: true });
  world.git('add', '-A');
  const files = world.git('ls-files', '*.ts', '*.js').split('\n');
  return files.reduce((lines, file) => lines + readFileSync(join(world.project, file), 'utf8').split('\n').length, 0);
}

export const vkb = () =>
  inWorld(async (world) => {
    const lines = writeRepository(world);
    assert.ok(lines > 200_000, `only ${lines} lines`);
    const { env, json } = await world.shell();
    const indexing = await timed(() => world.velaJson(['kb', 'enable'], withCodegraph(world)));
    report(`\`vela kb enable\`, ${Math.round(lines / 1000)}k lines`, indexing / 1000, 's');
    const base = await unitN(world);
    // Its own launcher, which is quicker than the one that npm puts on PATH.
    const codegraph = join(
      codegraphFolder,
      `@colbymchenry/codegraph-${process.platform}-${process.arch}/bin/codegraph`,
    );
    const quiet = { CODEGRAPH_DIR: GRAPH_FOLDER, DO_NOT_TRACK: '1', CODEGRAPH_NO_UPDATE_CHECK: '1' };
    for (const [ours, theirs] of CODE_QUERIES) {
      const time = await timeCommand(world, [join(world.paths.bin, 'vkb'), ...ours.split(' ')], { env });
      report(`\`vkb ${ours}\``, time, 'ms', { base, target: 2 });
      if (!theirs) continue;
      const rival = await timeCommand(world, [codegraph, ...theirs.split(' ')], {
        env: { ...world.env, ...quiet },
        runs: 5,
      });
      report(`… against \`codegraph ${theirs.split(' ')[0]}\``, time, 'ms', {
        base: rival,
        of: '× its time',
        target: 0.5,
      });
    }
    const edits = [];
    for (let count = 1; count <= 5; count++) {
      appendFileSync(join(world.project, 'mocha/lib/cli/added.js'), `function added${count}() {}\n`);
      edits.push(await timed(() => json('vkb', ['node', `added${count}`])));
    }
    report('The first query after an edit', percentile(edits, 0.5), 'ms');
    report("… the graph process's memory", memoryMb((await json('vkb', ['status'])).graph.pid), 'MB');
  });

export async function notes() {
  const texts = realText(/\.md$/);
  for (const count of [5000, 50_000])
    await inWorld(async (world) => {
      const folder = join(world.home, 'vault');
      const megabytes = Math.round(writeVault(folder, count, texts) / 1e6);
      const { env, json } = await world.shell();
      const pid = await world.serverPid();
      const indexing = await timed(async () =>
        assert.equal((await world.velaJson(['kb', 'add-vault', folder])).vault.notes, count),
      );
      report(`Indexing ${count} notes (${megabytes} MB)`, indexing / 1000, 's');
      report("… the server's peak memory", memoryMb(pid, 'VmHWM'), 'MB');
      if (count < 50_000) return;

      let id;
      for (let index = 0; index < 100; index++)
        ({ id } = (
          await world.velaJson(['kb', 'remember'], { input: `Entry ${index}\n${texts[index].slice(0, 1000)}` })
        ).memory);
      const base = await unitN(world);
      for (const args of [
        ['notes', 'quokka'],
        ['notes', 'the'],
        ['note', 'vault', 'Note 7'],
        ['memories', 'the'],
        ['memory', id],
      ]) {
        const time = await timeCommand(world, [join(world.paths.bin, 'vkb'), ...args], { env });
        report(`\`vkb ${args.join(' ').replace(id, '<id>')}\``, time, 'ms', { base, target: 2 });
      }
      process.kill(pid, 'SIGKILL');
      report('The first `vkb notes` of a new server', await timed(() => json('vkb', ['notes', 'quokka'])), 'ms');
    });
}
