import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile } from '../support/files';
import { linuxTest } from '../support/system';
import { claudeTranscript, jsonLines } from '../support/transcripts';
import { eventually, until } from '../support/until';
import { useWorld } from '../support/world';

suite('finding history', () => {
  const t = useWorld();
  const found = async (word) =>
    (await t.shell.json('vsearch', [word, '--limit', '50'])).results.map(({ session }) => session.name).sort();
  const finds = (word, expected) => eventually(async () => assert.deepEqual(await found(word), expected));
  const write = (cwd, ...steps) => claudeTranscript(t.world.home, cwd).add(...steps);

  test("an open folder's conversations are found by themselves, new ones too, and no other project's", async () => {
    const { world } = t;
    write(join(world.project, 'deleted subfolder'), 'lynx here');
    write(join(world.home, 'elsewhere'), 'lynx elsewhere');
    const open = () => world.call('history.open', { folders: [world.project], env: world.env });
    await world.configure({ history: { discover: false } });
    await open();
    assert.deepEqual(await found('lynx'), []);
    await world.configure();
    await open();
    await finds('lynx', ['lynx here']);

    // This agent's home does not exist yet.
    const header = { type: 'session', id: 'p1', cwd: world.project };
    writeFile(
      join(world.home, '.pi/agent/sessions/x/2027-01-01T00-00-00_p1.jsonl'),
      jsonLines([header, { type: 'message', message: { role: 'user', content: 'lynx by pi' } }]),
    );
    await finds('lynx', ['lynx by pi', 'lynx here']);
  });

  test('import takes this project, --all the rest, and neither what is excluded', async () => {
    const { world } = t;
    for (const folder of ['project', 'other', 'clients/acme/app', 'work/secret-x/deep', 'odd [name]'])
      write(join(world.home, folder), `lynx in ${folder}`);
    await world.configure({ history: { exclude: ['~/clients', 'secret-*', `${world.home}/odd [name]/`] } });
    assert.equal(
      (await world.vela(['import'])).out,
      '1 conversation with 1 message can be searched (Claude Code 1).\n',
    );
    assert.match(
      (await world.vela(['import', '--all'])).out,
      /^2 conversations .*\n3 conversations left out by vela.history.exclude/,
    );
    assert.deepEqual(await found('lynx'), ['lynx in other', 'lynx in project']);
  });

  test("each agent's own home variable is honoured", async () => {
    const { world } = t;
    const at = (path, ...records) => writeFile(join(world.folder, 'moved', path), jsonLines(records));
    const pi = [
      { type: 'session', id: 's', cwd: '/p' },
      { type: 'message', message: { role: 'user', content: 'hi' } },
    ];
    claudeTranscript(join(world.folder, 'moved'), '/p').add('hi');
    at(
      'codex/archived_sessions/rollout-x.jsonl',
      { type: 'session_meta', payload: { id: 'c', cwd: '/p' } },
      { type: 'event_msg', payload: { type: 'user_message', message: 'hi' } },
    );
    at('pi/sessions/p/a.jsonl', ...pi);
    at('pi/sessions/p/b.jsonl', { type: 'title', title: '' }, { ...pi[0], id: 'beside Pi' }, pi[1]);
    at('omp/agent/sessions/p/a.jsonl', ...pi);
    at('copilot/session-state/a/events.jsonl', { type: 'user.message', data: { content: 'hi' } });
    at('grok/sessions/%2Fp/a/updates.jsonl', {
      params: { update: { sessionUpdate: 'user_message_chunk', content: { text: 'hi' } } },
    });
    at('kiro/sessions/hash/sess_a/messages.jsonl', { payload: { type: 'user', content: 'hi' } });
    const names = {
      CLAUDE_CONFIG_DIR: '.claude',
      CODEX_HOME: 'codex',
      PI_CODING_AGENT_DIR: 'pi',
      PI_CONFIG_DIR: 'omp',
      COPILOT_HOME: 'copilot',
      GROK_HOME: 'grok',
      KIRO_HOME: 'kiro',
    };
    const env = Object.fromEntries(
      Object.entries(names).map(([name, folder]) => [name, join(world.folder, 'moved', folder)]),
    );
    assert.deepEqual((await world.velaJson(['import', '--all'], { env })).agents, {
      claude: 1,
      codex: 1,
      pi: 1,
      omp: 2,
      copilot: 1,
      grok: 1,
      kiro: 1,
    });
  });

  test('an unknown format is reported by import, vsearch and vrefer (scenario 14)', async () => {
    const { world, shell } = t;
    const path = writeFile(
      join(world.home, '.codex/sessions/2030/01/01/rollout-future.jsonl'),
      jsonLines([{ v: 9, said: 'lynx' }]),
    );
    const database = writeFile(join(world.home, '.local/share/opencode/opencode.db'), 'not a database, '.repeat(100));
    write(world.project, 'lynx known');
    const imported = await world.velaJson(['import']);
    assert.deepEqual(
      imported.skipped.map((each) => each.path),
      [path, database],
    );
    const { out } = await shell.run('vsearch', ['lynx']);
    assert.match(
      out,
      /^lynx known[^]*Skipped in rollout-future.jsonl .*format is not one that we know.*\nSkipped in .*opencode.db: .*not a database/,
    );
    assert.match(
      (await shell.run('vrefer', ['rollout-future'])).err,
      /Nothing can be shown .*format is not one that we know/,
    );
  });

  test("what was written while no server ran is found, and our copy outlives the agent's", async () => {
    const { world } = t;
    const [grown, deleted] = [write(world.project, 'lynx grown'), write(world.project, 'lynx deleted')];
    await world.velaJson(['import']);
    process.kill(await world.serverPid(), 'SIGKILL');
    grown.add({ answer: 'ocelot' });
    write(world.project, 'ocelot new');
    rmSync(deleted.path);
    await finds('ocelot', ['lynx grown', 'ocelot new']);
    assert.deepEqual(await found('lynx'), ['lynx deleted', 'lynx grown']);
  });

  test('an import that is killed again and again ends with each message once', async () => {
    const { world } = t;
    for (let index = 0; index < 40; index++)
      write(world.project, ...Array(300).fill({ answer: `lynx ${'filler words '.repeat(60)}` }));
    const importing = world.velaJson(['import']);
    for (let seen = 0, round = 0; round < 3; round++) {
      const count = async () => (await t.shell.json('vstat', ['--all'])).sessions.length;
      await until('progress', async () => (await count()) > Math.min(seen + 2, 40));
      seen = await count();
      process.kill(await world.serverPid(), 'SIGKILL');
    }
    assert.equal((await importing).messages, 12_000);
    assert.deepEqual(
      (await t.shell.json('vsearch', ['lynx', '--limit', '50'])).results.map(({ matches }) => matches),
      Array(40).fill(300),
    );
  });

  // These two read the kernel's own counts of the server's work.
  const counter = (pid, file, name) =>
    Number(new RegExp(`${name}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/${file}`, 'utf8'))[1]);

  linuxTest(
    'a 2 GB transcript with a 45 MB image is read in flat memory, and its end without reading it again (scenario 16)',
    async () => {
      const { world, shell } = t;
      const huge = write(world.project, 'lynx first');
      huge.add([{ type: 'image', source: { data: 'imagedata+'.repeat(4_500_000) } }]);
      const snapshots = jsonLines(
        Array(500).fill({ type: 'api-request-blob', message: { content: 'lynx snapshot '.repeat(10_000) } }),
      );
      while (statSync(huge.path).size < 2 ** 31) appendFileSync(huge.path, snapshots);
      huge.add({ answer: 'ocelot last' });
      write(world.project, 'ocelot ordinary');
      await world.velaJson(['import']);

      const server = await world.serverPid();
      assert.ok(counter(server, 'status', 'VmHWM') < 300_000, `${counter(server, 'status', 'VmHWM')} kB`);
      assert.deepEqual(
        [await found('ocelot'), await found('imagedata OR snapshot')],
        [['lynx first', 'ocelot ordinary'], []],
      );
      const before = counter(server, 'io', 'rchar');
      assert.deepEqual(
        (await shell.json('vrefer', ['lynx first', '--last', '5'])).messages.map(({ text }) => text),
        ['lynx first', '[image]', 'ocelot last'],
      );
      assert.ok(counter(server, 'io', 'rchar') - before < 100_000);
    },
  );

  linuxTest(
    'while one session streams among 5,000, only the new bytes are read, and nothing when idle (scenario 17)',
    async () => {
      const { world } = t;
      mkdirSync(join(world.home, 'other'));
      for (let index = 0; index < 5000; index++) write(join(world.home, 'other'), `quiet ${index}`);
      const streaming = write(
        world.project,
        'Streaming',
        ...Array(2000).fill({ answer: 'earlier words '.repeat(100) }),
      );
      assert.equal((await world.velaJson(['import', '--all'])).conversations, 5001);

      const server = await world.serverPid();
      const before = counter(server, 'io', 'rchar');
      for (let index = 0; index < 20; index++) {
        streaming.add({ answer: `lynx${index}` });
        await finds(`lynx${index}`, ['Streaming']);
      }
      assert.ok(counter(server, 'io', 'rchar') - before < statSync(streaming.path).size / 2);
      await eventually(async () => {
        const reads = counter(server, 'io', 'syscr');
        await new Promise((resolve) => setTimeout(resolve, 2500));
        assert.equal(counter(server, 'io', 'syscr'), reads);
      });
    },
  );
});
