import assert from 'node:assert/strict';
import { setImmediate as settled } from 'node:timers/promises';
import { LiveItems } from './liveItems';
import { MAX_HELD, PAGE, Timeline } from './timeline';

const range = (from, to) => Array.from({ length: Math.max(0, to - from) }, (_, at) => from + at);
const stored = (from, to) => range(from, to).map((index) => `message-${index}`);
const liveIds = (from, to) => range(from, to).map((index) => `live-${index}`);
const items = (from, to): any[] => liveIds(from, to).map((id) => ({ id, kind: 'assistant', text: id, status: 'done' }));

function open(total, hit?) {
  const store = { total, failure: undefined, failures: [] };
  const read = async (from, to): Promise<any> => {
    if (store.failure) throw store.failure;
    const messages = range(from, Math.min(to, store.total)).map((index) => ({ index, role: 'user', text: '' }));
    return { total: store.total, messages };
  };
  const timeline = new Timeline(
    read,
    () => undefined,
    (error) => store.failures.push(error),
  );
  const ids = () => timeline.rows().map(({ item }) => item.id);
  const check = async (expected) => (await settled(), assert.deepEqual(ids(), expected));
  timeline.storedChanged(total);
  timeline.jumpTo(hit === undefined ? undefined : { index: hit, words: [] });
  return { store, timeline, ids, check };
}

suite('the stretch of a conversation on the page', () => {
  test('it opens at the end, and follows what is stored and what is rewound', async () => {
    const { store, timeline, check } = open(1000);
    await check(stored(1000 - PAGE, 1000));
    timeline.storedChanged((store.total = 1003));
    await check(stored(1000 - PAGE, 1003));
    timeline.storedChanged((store.total = 500));
    await check(stored(500 - PAGE, 500));
  });

  test('it finds the end when the count that it was told is wrong', async () => {
    const { store, check } = open(0);
    store.total = 700;
    await check(stored(700 - PAGE, 700));
  });

  test('live items take the place of the stored messages from their start, and give it back', async () => {
    const { timeline, check } = open(10);
    timeline.follow(new LiveItems(8, items(0, 3)));
    await check([...stored(0, 8), ...liveIds(0, 3)]);
    timeline.follow(undefined);
    await check(stored(0, 10));
  });

  test('a new start shows only once the messages before it are read', async () => {
    const { store, timeline, ids, check } = open(0);
    timeline.follow(new LiveItems(0, items(0, 3)));
    await check(liveIds(0, 3));
    timeline.follow(new LiveItems((store.total = 3), []));
    assert.deepEqual(ids(), liveIds(0, 3));
    await check(stored(0, 3));
  });

  test('of thousands of live items it holds the last, or those where the reader is', async () => {
    const { timeline, check } = open(0);
    const live = new LiveItems(0, []);
    timeline.follow(live);
    await check([]);
    for (const item of items(0, 3000)) live.put(item);
    await check(liveIds(3000 - MAX_HELD, 3000));
    timeline.isPinned = false;
    for (const item of items(3000, 4000)) live.put(item);
    await check(liveIds(3000 - MAX_HELD, 3000));
    assert.ok(timeline.isAway);
    timeline.jumpTo(undefined);
    await check(liveIds(4000 - PAGE, 4000));
  });

  test('paging goes to the first message and back to the last item, with no gap and within the bound', async () => {
    const { timeline, check } = open(500);
    timeline.follow(new LiveItems(500, items(0, 100)));
    await settled();
    timeline.isPinned = false;
    for (; timeline.hasEarlier; await settled()) timeline.earlier();
    await check(stored(0, MAX_HELD));
    for (; timeline.hasLater; await settled()) timeline.later();
    await check([...stored(600 - MAX_HELD, 500), ...liveIds(0, 100)]);
  });

  test('a hit among what is live shows the stored messages, until the reader goes to the latest', async () => {
    const { timeline, check } = open(10, 9);
    timeline.follow(new LiveItems(8, items(0, 3)));
    await check(stored(0, 10));
    assert.ok(timeline.isAway);
    timeline.jumpTo(undefined);
    await check([...stored(0, 8), ...liveIds(0, 3)]);
    assert.ok(!timeline.isAway);
  });

  test('a read that fails is reported, hides nothing live, and holds up no later move', async () => {
    const { store, timeline, check } = open(5);
    store.failure = new Error('no server');
    await check([]);
    timeline.follow(new LiveItems(5, items(0, 1)));
    await check(liveIds(0, 1));
    assert.deepEqual(store.failures, [store.failure, store.failure]);
    store.failure = undefined;
    timeline.earlier();
    await check([...stored(0, 5), ...liveIds(0, 1)]);
  });
});
