import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { Indexer } from '../../extension/conversations/indexer';
import { Matcher } from '../../extension/search/matches';
import { parseQuery } from '../../extension/search/query';
import { LOG_SUFFIX, Store } from '../../extension/store/store';
import { useCopies } from '../support/copies';
import { claudeTranscript } from '../support/transcripts';

suite('indexing', () => {
  const copies = useCopies();
  const follow = (...messages) => copies.follow('claude', claudeTranscript(copies.folder, '/p').add(...messages).path);

  /** Copies the files as they are now, and counts the messages that a crash would leave. */
  async function messagesOnDisk() {
    const crashed = join(copies.folder, 'crashed.db');
    for (const suffix of ['', LOG_SUFFIX]) copyFileSync(copies.store.file + suffix, crashed + suffix);
    const store = await Store.open(crashed, () => true);
    const count = store.value<number>('SELECT count(*) FROM messages');
    store.close();
    return count;
  }

  test('a sync that finds nothing new opens no transaction', async () => {
    const read = follow('hello');
    await read.sync();
    copies.store.stage = () => assert.fail('a transaction was opened');
    await read.sync();
  });

  test('whenRead waits for what is staged to be on disk, and an import of several commits is all found', async () => {
    const indexer = new Indexer(copies.store, copies.conversations, copies.messages);
    const long = Array(4).fill(`needle ${'hay '.repeat(100_000)}`);
    const first = follow('needle').number;
    const numbers = [first, ...Array.from({ length: 7 }, () => follow(...long).number)];
    const staged = new Promise((resolve) => indexer.written.subscribe(resolve));
    const synced = numbers.map((number) => indexer.sync(number, 'background'));
    await staged;
    await indexer.whenRead(first);
    assert.ok((await messagesOnDisk()) > 0);
    await Promise.all(synced);
    assert.equal(await messagesOnDisk(), 29);
    const matches = await new Matcher(copies.words).inMessages(parseQuery('needle'));
    assert.deepEqual(
      matches.map(({ talk }) => talk),
      [1, 4, 4, 4, 4, 4, 4, 4],
    );
  });
});
