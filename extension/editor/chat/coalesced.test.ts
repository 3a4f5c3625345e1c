import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { coalesced } from './coalesced';

suite('coalesced work', () => {
  test('calls made during a run share one more, even if that run fails', async () => {
    const runs = [];
    const run = coalesced(() => new Promise((resolve, reject) => runs.push({ resolve, reject })));
    const first = run();
    await nextTurn();
    const later = [run(), run()];
    await nextTurn();
    assert.equal(runs.length, 1);
    runs[0].reject(new Error('failed'));
    await assert.rejects(first, /failed/);
    await nextTurn();
    runs[1].resolve();
    await Promise.all(later);
    assert.equal(runs.length, 2);
  });
});
