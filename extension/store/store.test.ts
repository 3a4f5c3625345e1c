import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../../test/support/files';
import { Records } from './records';
import { NotOwnerError } from '../platform/failures';
import { Store } from './store';

const FIRST = 'CREATE TABLE notes (id TEXT PRIMARY KEY, record TEXT)';
const SECOND = 'ALTER TABLE notes ADD COLUMN extra';

suite('the store', () => {
  let folder, file;
  const open = (migrations = [FIRST], isOwner = () => true, path = file) => Store.open(path, isOwner, migrations);
  const files = () => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name)).toString('base64')]);
  const insert = (store, text) => store.run("INSERT INTO notes (id, record) VALUES (?, '{}')", text);
  setup(() => (file = join((folder = scratchFolder()), 'store.db')));
  teardown(() => rmSync(folder, { recursive: true }));

  test('keeps any text and large integers whole', async () => {
    const store = await open();
    const texts = ['', 'a\0b', '\ufeffЁж 你好 😀\r\n', 'x'.repeat(3_000_000)];
    for (const text of texts) insert(store, text);
    assert.deepEqual(
      store.all<any>('SELECT id FROM notes ORDER BY rowid').map(({ id }) => id),
      texts,
    );
    assert.equal(store.value('SELECT ? + 1', 2 ** 52), 2 ** 52 + 1);
    store.close();
  });

  test('backs up before a migration, and a failed one changes nothing', async () => {
    const first = await open();
    insert(first, 'kept');
    first.close();
    await assert.rejects(open([FIRST, `${SECOND}; NONSENSE`]), /cannot be opened/);
    const migrated = await open([FIRST, SECOND]);
    assert.deepEqual(
      [migrated.version, migrated.all('SELECT id, extra FROM notes')],
      [2, [{ id: 'kept', extra: null }]],
    );
    migrated.close();
    const backup = await open([FIRST], () => true, `${file}.v1.bak`);
    assert.equal(backup.value('SELECT id FROM notes'), 'kept');
    backup.close();
  });

  test('refuses a newer format untouched, even with writes still in its log', async () => {
    let isOwner = true;
    const newer = await open([FIRST, SECOND], () => isOwner);
    insert(newer, 'in the log');
    isOwner = false;
    newer.close();
    const before = files();
    await assert.rejects(open(), /newer Vela Sessions \(format 2; this one reads up to 1\)/);
    assert.deepEqual(files(), before);
  });

  test('reports a damaged file and leaves it as it is', async () => {
    writeFileSync(file, 'not a database, '.repeat(1000));
    const before = files();
    await assert.rejects(open(), /store\.db cannot be opened .*not a database/);
    assert.deepEqual(files(), before);
  });

  test('reports damage that it meets later, and keeps the file as it was found', async () => {
    const sound = await open();
    insert(sound, 'x'.repeat(200_000));
    sound.close();
    const damaged = readFileSync(file).fill(0xff, 3 * 16384);
    writeFileSync(file, damaged);
    const store = await open([FIRST, 'CREATE TABLE other (id)']);
    const found = [readFileSync(file), readFileSync(`${file}-log`)];
    for (const id of [1, 2]) {
      assert.throws(() => store.all('SELECT * FROM notes'), /A part of .*store\.db is damaged.*vela import --all/);
      store.run('INSERT INTO other VALUES (?)', id);
    }
    store.close();
    assert.deepEqual([readFileSync(`${file}.damaged`), readFileSync(`${file}.damaged-log`)], found);
  });

  test('names the cause when its file cannot be written', async () => {
    mkdirSync(file);
    await assert.rejects(open(), /Cannot write to the data folder .*EISDIR/);
  });

  test('writes nothing once another may own it, and hides its log from native tools', async () => {
    let isOwner = true;
    const store = await open([FIRST], () => isOwner);
    insert(store, 'before');
    assert.equal(existsSync(`${file}-wal`), false);
    const before = files();
    isOwner = false;
    assert.throws(() => insert(store, 'after'), NotOwnerError);
    store.close();
    assert.deepEqual(files(), before);
  });

  test('staged parts fail together, but never take a later transaction along', async () => {
    const store = await open();
    const fail = () => assert.fail('no');
    store.stage(() => insert(store, 'undone'));
    assert.throws(() => store.stage(fail), /no/);
    store.stage(() => insert(store, 'staged'));
    assert.throws(() => store.transaction(fail), /no/);
    store.stage(() => insert(store, 'never committed'));
    store.close();
    const reopened = await open();
    assert.deepEqual(reopened.all('SELECT id FROM notes'), [{ id: 'staged' }]);
    reopened.close();
  });

  test('a failed transaction takes back the records in memory, and announces nothing', async () => {
    const store = await open();
    const notes = new Records<string, any>(store, {
      name: 'notes',
      key: 'id',

      keyOf: ({ id }) => id,
    });
    notes.put({ id: 'a', n: 1 });
    notes.changed.subscribe(() => assert.fail('announced'));
    const work = () => {
      notes.update('a', { n: 2 });
      notes.remove('a');
      notes.put({ id: 'b', n: 3 });
      throw new Error('no');
    };
    assert.throws(() => store.transaction(work), /no/);
    assert.deepEqual(
      [notes.all(), store.value('SELECT group_concat(record) FROM notes')],
      [[{ id: 'a', n: 1 }], '{"id":"a","n":1}'],
    );
    store.close();
  });
});
