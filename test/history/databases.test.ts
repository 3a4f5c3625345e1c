import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readLines } from '../../extension/platform/lines';
import { nodeName } from '../support/system';
import { eventually } from '../support/until';
import { agentModules, useWorld } from '../support/world';

const COLUMNS = 'id TEXT PRIMARY KEY, time_created INTEGER DEFAULT 1798891457330, time_updated INTEGER DEFAULT 1';
const SESSION = `${COLUMNS}, parent_id TEXT, directory TEXT, title TEXT, revert TEXT`;
const FIRST = `CREATE TABLE session (${SESSION}); CREATE TABLE message (${COLUMNS}, session_id, data); CREATE TABLE part (${COLUMNS}, message_id, data)`;
const SECOND = `CREATE TABLE session_v2 (${SESSION}); CREATE TABLE session_message (${COLUMNS}, session_id, type, seq, data)`;

const text = (value) => `'${(typeof value === 'string' ? value : JSON.stringify(value)).replaceAll("'", "''")}'`;
const insert = (table, row) =>
  `INSERT OR REPLACE INTO ${table} (${Object.keys(row)}) VALUES (${Object.values(row).map((value) => (typeof value === 'number' ? value : text(value)))});`;

suite("other programs' live databases", () => {
  const t = useWorld();
  const holds = (name, expected) =>
    eventually(async () => {
      const { messages } = await t.shell.json('vrefer', [name, '--tools']);
      assert.deepEqual(
        messages.map(({ text, result }) => (result === undefined ? text : `${text} => ${result}`)),
        expected,
      );
    });

  /** Native SQLite in a process of its own, which keeps the database open in WAL mode as the agents do. */
  function writer(path) {
    mkdirSync(dirname(path), { recursive: true });
    const script = `const db = new (require('node:sqlite').DatabaseSync)(process.argv[1]); db.exec('PRAGMA journal_mode = WAL');
      require('readline').createInterface(process.stdin).on('line', (sql) => { db.exec(sql); console.log(); })`;
    const child = t.world.start(join(agentModules, 'node', 'bin', nodeName), ['--no-warnings', '-e', script, path], {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    const waiting = [];
    readLines(child.stdout, () => waiting.shift()());
    return {
      run: (...sql) => new Promise((resolve) => (waiting.push(resolve), child.stdin.write(`${sql.join(' ')}\n`))),
      close: () => (child.stdin.end(), once(child, 'exit')),
    };
  }

  const opencode = () => join(t.world.home, '.local/share/opencode/opencode.db');
  const said = (id, role, ...parts) =>
    insert('message', { id, session_id: 'a', data: { role }, time_updated: Date.now() }) +
    parts.map((data, index) => insert('part', { id: `${id}.${index}`, message_id: id, data })).join('');

  test("OpenCode's rows are followed as they change, are undone and are migrated, each once (scenario 14)", async () => {
    const { world, shell } = t;
    const database = writer(opencode());
    const tool = (state) => ({ type: 'tool', tool: 'bash', state: { input: { command: 'ls' }, ...state } });
    await database.run(FIRST, ';', insert('session', { id: 'a', directory: world.project, title: 'Live' }));
    await database.run(
      said('m1', 'user', { type: 'text', text: 'list' }, { type: 'text', text: 'injected', synthetic: true }),
      said('m2', 'assistant', tool({})),
    );
    await world.velaJson(['import']);
    await holds('Live', ['list', 'bash: ls => null']);

    await database.run(
      said('m2', 'assistant', tool({ output: 'a.txt' })),
      said('m3', 'assistant', { type: 'text', text: 'done' }),
      said('m4', 'user', { type: 'text', text: 'wombat' }),
    );
    await eventually(async () => assert.equal((await shell.json('vsearch', ['wombat'])).results.length, 1));
    await holds('Live', ['list', 'bash: ls => a.txt', 'done', 'wombat']);
    await database.run(`UPDATE session SET revert = ${text({ messageID: 'm4' })}`);
    await holds('Live', ['list', 'bash: ls => a.txt', 'done']);

    const content = [
      { type: 'reasoning', text: 'hm' },
      { type: 'tool', name: 'bash', state: { input: { command: 'ls' }, content: [{ type: 'text', text: 'a.txt' }] } },
      { type: 'text', text: 'done' },
    ];
    const rows = [
      ['user', { text: 'list' }],
      ['synthetic', { text: 'injected' }],
      ['assistant', { content }],
      ['compaction', { summary: 'short' }],
      ['user', { text: 'in the second schema' }],
    ];
    await database.run(
      SECOND,
      ';',
      insert('session_v2', { id: 'a', directory: world.project, title: 'Live' }),
      ...rows.map(([type, data], seq) =>
        insert('session_message', { id: `n${9 - seq}`, session_id: 'a', type, seq, data }),
      ),
    );
    await holds('Live', ['list', 'bash: ls => a.txt', 'done', 'in the second schema']);
  });

  test('reading changes no file, with the writer open or closed', async () => {
    const database = writer(opencode());
    await database.run(
      FIRST,
      ';',
      insert('session', { id: 'a', directory: t.world.project, title: 'Live' }),
      said('m1', 'user', { type: 'text', text: 'in the log' }),
    );
    const files = () =>
      readdirSync(dirname(opencode())).map((name) => [
        name,
        readFileSync(join(dirname(opencode()), name)).toString('base64'),
      ]);
    for (const step of [() => undefined, () => database.run('PRAGMA wal_checkpoint(TRUNCATE)'), database.close]) {
      await step();
      const before = files();
      await t.world.velaJson(['import']);
      await holds('Live', ['in the log']);
      assert.deepEqual(files(), before);
    }
  });

  test('a writer that checkpoints all the time never gives a wrong reading', async () => {
    const database = writer(opencode());
    await database.run(
      FIRST,
      '; PRAGMA wal_autocheckpoint = 20;',
      insert('session', { id: 'a', directory: t.world.project, title: 'Busy' }),
      said('m0000', 'assistant', { type: 'text', text: '0' }),
    );
    await t.world.velaJson(['import']);
    const all = Array.from({ length: 600 }, (_, index) => String(index));
    let isWritten = false;
    const write = async () => {
      for (const each of all.slice(1))
        await database.run(
          'BEGIN;',
          said(`m${each.padStart(4, '0')}`, 'assistant', { type: 'text', text: each }),
          'COMMIT',
        );
      isWritten = true;
    };
    const read = async () => {
      while (!isWritten) {
        const texts = (await t.shell.json('vrefer', ['Busy'])).messages.map((message) => message.text);
        assert.deepEqual(texts, all.slice(0, texts.length));
      }
    };
    await Promise.all([write(), read()]);
    await holds('Busy', all);
  });

  test("Kiro's older database is read, and a compaction there takes nothing from our copy", async () => {
    const folder =
      { darwin: 'Library/Application Support', win32: 'AppData/Local' }[process.platform] ?? '.local/share';
    const database = writer(join(t.world.home, folder, 'kiro-cli/data.sqlite3'));
    const exchange = (prompt, content) => ({
      user: { content: { Prompt: { prompt } } },
      assistant: { Response: { message_id: content, content } },
    });
    const save = (...history) =>
      insert('conversations_v2', {
        key: t.world.project,
        conversation_id: 'k',
        value: { history },
        updated_at: Date.now(),
      });
    await database.run(
      'CREATE TABLE conversations_v2 (key, conversation_id PRIMARY KEY, value, updated_at);',
      save(exchange('Old store', 'one')),
    );
    await t.world.velaJson(['import']);
    await database.run(save(exchange('after compaction', 'two')));
    await holds('Old store', ['Old store', 'one', 'after compaction', 'two']);
  });
});
