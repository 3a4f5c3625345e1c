import assert from 'node:assert/strict';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { CODEGRAPH_VERSION } from '../../extension/knowledge/codegraph';
import { GRAPH_FOLDER } from '../../extension/protocol/graph';
import { writeFile } from '../support/files';
import { codegraphFolder, SHOP, withCodegraph } from '../support/knowledge';
import { connectMcp } from '../support/mcp';
import { isWindows, posixTest, variablesOf } from '../support/system';
import { until } from '../support/until';
import { root, useWorld } from '../support/world';

suite('vkb on the real code graph', () => {
  const t = useWorld('all');
  const vkb = (...args) => t.shell.json('vkb', args);
  const printed = async (...args) => (await t.shell.run('vkb', args)).out;
  const names = async (args, options?) => (await t.shell.json('vkb', args, options)).results.map(({ name }) => name);
  const inProject = (path) => join(t.world.project, path);
  const hasEnded = async (pid) => !(await t.world.processes()).some((each) => each.pid === pid);
  async function refuses(args, code, pattern) {
    const result = await t.shell.run('vkb', args);
    assert.match(result.err, pattern);
    assert.equal(result.code, code);
  }

  suiteSetup(async () => {
    t.world.commit(SHOP);
    await t.world.velaJson(['kb', 'remember', 'Tax is rounded once\nNever round twice.']);
  });

  test('with no index it says so, and the knowledge queries work', async () => {
    await refuses(['callers', 'round'], 1, /has no code index.*vela kb enable/);
    assert.match(await printed('search', 'tax'), /no code index[^]*Tax is rounded once/);
    assert.equal((await vkb('status')).graph.state, 'off');
    const withoutNpm = await t.world.vela(['kb', 'enable'], { env: { PATH: t.world.bin } });
    assert.match(withoutNpm.err, /could not be installed \(npm is not on PATH/);
  });

  test('enabling takes codegraph from PATH, and leaves git clean', async () => {
    const { graph } = await t.world.velaJson(['kb', 'enable'], withCodegraph(t.world));
    assert.deepEqual([graph.state, graph.size.files], ['ready', 3]);
    assert.equal(t.world.git('status', '--porcelain', '-uall'), '');
    const telemetryOff = { DO_NOT_TRACK: '1', CODEGRAPH_TELEMETRY: '0' };
    if (!isWindows) assert.deepEqual(variablesOf(graph.pid, ...Object.keys(telemetryOff)), telemetryOff);
  });

  test('answers each code query', async () => {
    assert.equal(
      await printed('callers', 'round'),
      `src/price.ts:1#round function: 3 callers within depth 3
  src/price.ts:6#withTax function (at :7)
    src/cart.ts:4#Cart.total method (at :5)
      src/checkout.ts:3#checkout function (at :5)
`,
    );
    assert.deepEqual(await names(['callers', 'round', '1']), ['withTax']);
    assert.deepEqual(await names(['callees', 'checkout', '2']), ['Cart.total', 'Cart', 'withTax']);
    assert.deepEqual((await names(['impact', 'Cart', '1'])).sort(), [
      'Cart.total',
      'checkout',
      'checkout.ts',
      'format',
    ]);
    const { steps } = await vkb('path', 'checkout', 'round');
    assert.deepEqual(
      steps.map(({ name, at }) => `${name} ${at.file}:${at.line}`),
      ['Cart.total src/checkout.ts:5', 'withTax src/cart.ts:5', 'round src/price.ts:7'],
    );
    assert.match(await printed('path', 'round', 'checkout'), /No chain of calls/);
    assert.match(
      await printed('node', 'withTax'),
      /Adds the sales tax[^]*amount \* 1\.2[^]*Callers:\n.*Cart\.total[^]*Callees:\n.*round/,
    );
    assert.match(
      await printed('explore', 'how is tax added'),
      /^src\/price\.ts:6#withTax function[^]*Callees:\n {2}src\/price\.ts:1#round/,
    );
    const found = await vkb('search', 'withTax');
    assert.deepEqual(
      found.code.results.map(({ id }) => id),
      ['src/price.ts:6#withTax'],
    );
    const files = async (args, options?) =>
      (await t.shell.json('vkb', ['files', ...args], options)).results.map(({ path }) => path);
    assert.deepEqual(await files([]), Object.keys(SHOP).sort());
    assert.deepEqual(await files(['cart.ts'], { cwd: inProject('src') }), ['src/cart.ts']);
    assert.match(await printed('callers', 'round', '--limit', '2'), /Showing 2 of 3/);
    assert.match(
      await (await connectMcp(t.world)).call('kb', { query: 'callers', args: ['withTax', '1'] }),
      /Cart\.total/,
    );
  });

  test('takes a name or a place for an id, and refuses what names nothing or several', async () => {
    for (const id of [
      'Cart.total',
      'total',
      'src/cart.ts:5',
      'src/cart.ts#total',
      'src/cart.ts:90#Cart.total',
      'src/checkout.ts:5#total',
    ])
      assert.equal((await vkb('node', id)).symbol.id, 'src/cart.ts:4#Cart.total', id);
    await refuses(['node', 'format'], 1, /several symbols[^]*src\/cart\.ts:9#format[^]*src\/checkout\.ts:8#format/);
    await refuses(['node', 'nothing'], 1, /no symbol "nothing"/);
    await refuses(['callers', 'round', '7'], 2, /from 1 to 6/);
    await refuses(['path', 'round'], 2, /vkb path <from-id> <to-id>/);
  });

  test("the skill's command lines are all understood", async () => {
    const lines = readFileSync(join(root, 'skills/vkb/SKILL.md'), 'utf8').match(/^vkb .*/gm);
    const script = lines.join(' && ').replaceAll('retryJob', 'withTax');
    const { code, err } = await t.shell.run('sh', ['-c', script]);
    assert.deepEqual([code, err], [0, '']);
  });

  test('is never behind an edit, a new folder, a move or a deletion', async () => {
    appendFileSync(inProject('src/price.ts'), 'export const refund = () => round(-1);\n');
    assert.deepEqual(await names(['callers', 'round', '1']), ['withTax', 'refund']);
    writeFile(
      inProject('src/отчёт 報告/sum.ts'),
      "\ufeffimport { round } from '../price';\r\nexport function sum() {\r\n  return round(2);\r\n}\r\n",
    );
    assert.deepEqual(await names(['callers', 'round', '1']), ['withTax', 'refund', 'sum']);
    renameSync(inProject('src/отчёт 報告'), inProject('src/report'));
    const { symbol } = await vkb('node', 'sum');
    assert.deepEqual(
      [symbol.file, symbol.source],
      ['src/report/sum.ts', 'export function sum() {\n  return round(2);\n}'],
    );
    t.world.git('checkout', '--', '.');
    t.world.git('clean', '-qfdx');
    assert.deepEqual(await names(['callers', 'round', '1']), ['withTax']);
  });

  test('a worktree has its own graph, which does not stand in the way of deleting it', async () => {
    const { session, worktree } = await t.shell.json('vspawn-tree', ['--yes', 'say: hello']);
    await t.world.velaJson(['sessions', 'stop', session.id]);
    const elsewhere = join(t.world.folder, 'elsewhere');
    mkdirSync(elsewhere);
    symlinkSync(elsewhere, join(worktree.path, GRAPH_FOLDER));
    appendFileSync(join(worktree.path, 'src/price.ts'), 'export const tip = () => round(1);\n');
    assert.deepEqual(await names(['callers', 'round', '1'], { cwd: join(worktree.path, 'src') }), ['withTax', 'tip']);
    assert.deepEqual(await names(['callers', 'round', '1']), ['withTax']);
    assert.deepEqual(readdirSync(elsewhere), []);
    t.world.git('-C', worktree.path, 'checkout', '--', '.');
    await t.world.velaJson(['worktrees', 'delete', worktree.branch]);
    assert.equal(existsSync(worktree.path), false);
  });

  test('a process that dies is reported and replaced, even over a damaged index', async () => {
    process.kill((await vkb('status')).graph.pid, 'SIGKILL');
    await until('its death to be known', async () => /has died \(SIGKILL\)/.test(await printed('status')));
    assert.equal((await vkb('memories', 'tax')).total, 1);
    for (const name of readdirSync(inProject(GRAPH_FOLDER)))
      if (name.startsWith('codegraph.db')) writeFile(inProject(`${GRAPH_FOLDER}/${name}`), 'not a database');
    assert.match(await printed('callers', 'round', '1'), /had died \(SIGKILL\), and was started again[^]*withTax/);
  });

  test('the process ends with the server, and when it is idle', async () => {
    await t.world.configure({ knowledge: { graphIdleMinutes: 0.001 } });
    const { pid } = (await vkb('status')).graph;
    process.kill(await t.world.serverPid(), 'SIGKILL');
    await until('the process to end', () => hasEnded(pid));
    assert.deepEqual(await names(['callers', 'round', '1']), ['withTax']);
    await until('idleness', async () => (await vkb('status')).graph.state === 'idle');
  });

  posixTest(
    'disabling deletes the index; with no codegraph on PATH, enabling has npm install the pinned one',
    async () => {
      const { world } = t;
      await world.velaJson(['kb', 'disable']);
      assert.equal(existsSync(inProject(GRAPH_FOLDER)), false);
      await refuses(['files'], 1, /no code index/);
      // There is no registry here, so this npm hands over what the rig has installed from it.
      const [npm, log] = [join(world.bin, 'npm'), join(world.folder, 'npm.log')];
      writeFile(npm, `#!/bin/sh\necho "$@" > ${log}\nln -s ${codegraphFolder} node_modules\n`, 0o755);
      assert.equal((await world.velaJson(['kb', 'enable'])).graph.size.files, 3);
      rmSync(npm);
      const { version } = JSON.parse(
        readFileSync(join(codegraphFolder, '@colbymchenry/codegraph/package.json'), 'utf8'),
      );
      assert.equal(version, CODEGRAPH_VERSION);
      assert.match(
        readFileSync(log, 'utf8'),
        new RegExp(`^install --ignore-scripts .*codegraph-\\w+-\\w+@${version}$`, 'm'),
      );
    },
  );
});
