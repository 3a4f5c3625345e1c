import assert from 'node:assert/strict';
import { openParts, useStoreFile } from '../../test/support/parts';
import { Settings } from '../protocol/settings';
import { Dreamer } from './dreamer';
import { Memories } from './memories';
import { Reviews } from './reviews';

suite('automatic review', () => {
  const file = useStoreFile();

  test('is off by default; turned on, it takes each quiet session once, and later only what is new', async () => {
    const parts = await openParts(file());
    const { sessions, conversations, settings, store } = parts;
    let now = Date.now();
    // No agent starts: each review stays under way until the test ends it.
    const reviews = new Reviews({
      ...parts,
      ...{ indexer: { sync() {} }, messages: { slice: () => [] }, memories: new Memories(parts) },
      requesters: { environmentOf: () => new Promise(() => undefined) },
    } as any);
    const dreamer = new Dreamer({ ...parts, reviews, now: () => now });
    function talk(name, count, fields = {}) {
      const place = { agent: 'claude', id: name, home: '', path: null, cwd: '/p', project: '/p', parent: null };
      const { number } = conversations.ensure(place);
      conversations.update(number, { count, lastAt: now });
      if (!sessions.get(name))
        sessions.create({ id: name, agent: 'claude', cwd: '/p', project: '/p', conversation: number, ...fields });
    }
    async function after(minutes) {
      now += minutes * 60_000;
      await dreamer.look();
      const running = reviews.all().filter(({ id }) => reviews.isUnderWay(id));
      for (const { id } of running) sessions.markEnded(id, { reason: 'stopped' });
      return running.map(({ sourceId, from, to }) => `${sourceId} ${from}:${to}`);
    }

    talk('short', 2);
    talk('imported', 9, { found: true });
    talk('deleted', 9, { deletedAt: 1 });
    talk('working', 9, { turn: 'working', host: { kind: 'runner', pid: 1 } });
    talk('quiet', 6);
    assert.deepEqual(await after(30), []);
    settings.put(Settings.parse({ dreaming: { automatic: true } }));
    assert.deepEqual(await after(0), ['quiet 0:6']);
    assert.deepEqual(await after(30), []);
    talk('quiet', 12);
    assert.deepEqual(await after(19), []);
    assert.deepEqual(await after(1), ['quiet 6:12']);
    dreamer.dispose();
    store.close();
  });
});
