import assert from 'node:assert/strict';
import { useStoreFile } from '../../test/support/parts';
import { Store } from '../store/store';
import { putWords, rank } from './ranking';

suite('ranking notes', () => {
  const file = useStoreFile();

  test('among very many matches the total is exact, an old title comes first, and a rare word still finds its note', async () => {
    const store = await Store.open(file(), () => true);
    store.transaction(() => {
      for (let row = 1; row <= 5200; row++)
        putWords(
          store,
          'note_words',
          row,
          [row === 3 ? 'Queue design' : 'Note'],
          `queue ${{ 7: 'wombat', 4000: 'queue queue' }[row] ?? 'and other words'}`,
        );
    });
    const ranked = (query) => rank(store, 'note_words', query, 3);
    assert.deepEqual([ranked('queue').total, ranked('queue').rows], [5200, [3, 4000, 5200]]);
    assert.deepEqual(ranked('queue wombat').rows, [7]);
    assert.deepEqual(ranked('(queue OR "no such") NOT desig*').rows, [4000, 5200, 5199]);
    assert.deepEqual(ranked('NOT words').rows, [4000, 7]);
    store.close();
  });
});
