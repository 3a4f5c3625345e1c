import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Store } from '../../extension/store/store';
import { writeFile } from '../support/files';
import { runProgram } from '../support/programs';
import { nodeName } from '../support/system';
import { claudeTranscript } from '../support/transcripts';
import { eventually } from '../support/until';
import { connectWindow } from '../support/window';
import { agentModules, useWorld } from '../support/world';

const DAY_MS = 24 * 60 * 60 * 1000;

suite('vela sessions', () => {
  const t = useWorld();
  const write = (daysAgo, ...steps) =>
    claudeTranscript(t.world.home, t.world.project, { time: Date.now() - daysAgo * DAY_MS }).add(...steps);
  const sessions = async (...args) =>
    (await t.world.velaJson(['sessions', ...args])).sessions.filter(({ agent }) => agent).map(({ name }) => name);
  const found = async (word) =>
    (await t.shell.json('vsearch', [word, '--all'])).results.map(({ session }) => session.name);
  const restart = async () => process.kill(await t.world.serverPid(), 'SIGKILL');

  function filesHolding(pattern) {
    const { home } = t.world.paths;
    const files = readdirSync(home, { recursive: true, encoding: 'utf8' }).filter((name) =>
      statSync(join(home, name)).isFile(),
    );
    return files.filter((name) => pattern.test(readFileSync(join(home, name), 'latin1')));
  }

  test('a deleted session is out of search and of the list until it is restored', async () => {
    const { path } = write(0, 'Plans', { answer: 'lynx' });
    await t.world.velaJson(['import']);
    assert.deepEqual(await sessions('delete', 'plans'), ['Plans']);
    assert.deepEqual(
      [await sessions('list'), await sessions('list', '--trash'), await found('lynx'), existsSync(path)],
      [[], ['Plans'], [], true],
    );
    const [{ id }] = (await t.world.velaJson(['sessions', 'list', '--trash'])).sessions;
    assert.match((await t.world.vela(['continue', id])).err, /is in the Trash/);
    await sessions('restore', 'plans');
    assert.deepEqual([await sessions('list', '--trash'), await found('lynx')], [[], ['Plans']]);
    assert.match((await t.world.vela(['sessions', 'erase', 'plans'])).err, /is not in the Trash/);
  });

  test('--older-than goes by last activity, keeps to this project, spares the live and lists what it moved', async () => {
    const { world } = t;
    write(5, 'Old');
    write(1, 'Recent');
    claudeTranscript(world.home, world.project, { id: write(9, 'Begun long ago').id }).add({
      answer: 'but active today',
    });
    claudeTranscript(world.home, world.home, { time: 1e12 }).add('Another project');
    await world.velaJson(['import', '--all']);
    assert.match(
      (await world.vela(['sessions', 'delete', '--older-than', '3d'])).out,
      /^Moved 1 session to the Trash.\n {2}\w{8} {2}Old\n$/,
    );
    assert.equal((await world.vela(['sessions', 'delete', '--older-than', '3'])).code, 2);
    await sessions('delete', '--older-than', '0s');
    assert.deepEqual(
      (await world.velaJson(['sessions', 'list'])).sessions.map(({ name }) => name),
      ['Test shell', 'Another project'],
    );
  });

  test("after erasure none of the store's files holds the text, and it is never imported again", async () => {
    const { world, shell } = t;
    // Written turn about, so that their rows share pages and move between them.
    const [kept, erased] = [write(0, 'Kept'), write(0, 'zqxsecret name')];
    const later = write(0, 'Later');
    await world.velaJson(['import']);
    for (let round = 0; round < 60; round++) {
      for (const each of [kept, later]) each.add({ answer: `lynx ${'filler '.repeat((round * 37) % 200)}` });
      erased.add(
        { answer: `zqxsecret${round} `.repeat(1 + ((round * 53) % 90)) },
        { run: 'zqxsecret', output: 'zqxsecret '.repeat(round * 40) },
      );
      await Promise.all(['Kept', 'zqxsecret', 'Later'].map((name) => shell.json('vrefer', [name, '--last', '1'])));
    }
    await world.velaJson(['sessions', 'rename', 'zqxsecret', 'zqxsecret renamed']);
    assert.notDeepEqual(filesHolding(/qxsecret/), []);

    await sessions('delete', 'zqxsecret');
    assert.deepEqual(await sessions('erase', '--all'), ['zqxsecret renamed']);
    assert.deepEqual(filesHolding(/qxsecret/), []);

    erased.add('zqxsecret again');
    await restart();
    assert.equal((await world.velaJson(['import', '--all'])).conversations, 2);
    assert.deepEqual(
      [filesHolding(/qxsecret/), await found('zqxsecret*'), (await found('lynx')).sort()],
      [[], [], ['Kept', 'Later']],
    );
  });

  test('the Trash is erased at start once its time is up', async () => {
    write(400, 'zqxsecret');
    await t.world.velaJson(['import']);
    await sessions('delete', 'zqxsecret');
    await restart();
    assert.deepEqual(await sessions('list', '--trash'), ['zqxsecret']);
    await t.world.configure({ trash: { retentionDays: 0 } });
    await restart();
    await eventually(async () =>
      assert.deepEqual([await sessions('list', '--trash'), filesHolding(/qxsecret/)], [[], []]),
    );
  });

  test('export writes Markdown that tool output cannot break, and overwrites nothing', async () => {
    const { world } = t;
    write(0, 'A *starred* name', { answer: 'Use **this**.' }, { run: 'cat x', output: '```\n# not a heading' });
    await world.velaJson(['import']);
    const { out } = await world.vela(['sessions', 'export', 'starred', '--tools']);
    assert.match(
      out,
      /^# A \\\*starred\\\* name\n[^]*## Assistant \[1\]\n\nUse \*\*this\*\*\.\n\n\*\*Tool \[2\]\*\* Bash: cat x\n[^]*\n````\n```\n# not a heading\n````\n$/,
    );
    await world.velaJson(['sessions', 'export', 'starred', '--tools', '-o', 'talk.md']);
    assert.equal(readFileSync(join(world.project, 'talk.md'), 'utf8'), out);
    assert.match((await world.vela(['sessions', 'export', 'starred', '-o', 'talk.md'])).err, /exists already/);
  });

  test('switch reveals the session in a window', async () => {
    write(0, 'Wanted');
    await t.world.velaJson(['import']);
    const window = await connectWindow(t.world);
    const [{ session }, request] = await Promise.all([
      t.world.velaJson(['sessions', 'switch', 'wanted']),
      window.answerNext(),
    ]);
    assert.deepEqual(request, { kind: 'reveal', session: session.id });
  });

  test('a backup is a plain SQLite file from which the store is restored', async () => {
    const { world } = t;
    write(0, 'Backed up', { answer: 'lynx' });
    await world.velaJson(['import']);
    const { path } = await world.velaJson(['backup', '../restored-store.db']);
    const script = `const db = new (require('node:sqlite').DatabaseSync)(process.argv[1], { readOnly: true });
      console.log(['PRAGMA integrity_check', 'PRAGMA journal_mode', 'SELECT group_concat(text) FROM messages'].map((sql) => Object.values(db.prepare(sql).get())).join(' '))`;
    assert.equal(
      (await runProgram(join(agentModules, 'node', 'bin', nodeName), ['-e', script, path], {})).out,
      'ok delete Backed up,lynx\n',
    );
    assert.match((await world.vela(['backup', path])).err, /exists already/);
    assert.match((await world.vela(['backup', 'no/such/folder'])).err, /Cannot write .*ENOENT/);

    const VELA_HOME = join(world.folder, 'restored');
    writeFile(join(VELA_HOME, 'store.db'), readFileSync(path));
    assert.match((await world.vela(['shell', '--', 'vsearch', 'lynx'], { env: { VELA_HOME } })).out, /^Backed up/);
  });

  test('a store from a newer version is refused untouched', async () => {
    const { world } = t;
    await world.velaJson(['stop']);
    await eventually(async () => assert.deepEqual(await world.processes(), []));
    const newer = await Store.open(world.paths.store, () => true);
    newer.run('PRAGMA user_version = 999');
    newer.close();
    const before = readFileSync(world.paths.store);
    const { code, err } = await world.vela(['shell', '--', 'vstat']);
    assert.deepEqual(
      [
        code,
        /newer Vela Sessions \(format 999.*left untouched/.test(err),
        readFileSync(world.paths.store).equals(before),
      ],
      [1, true, true],
    );
  });
});
