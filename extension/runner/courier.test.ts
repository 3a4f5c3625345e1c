import fc from 'fast-check';
import assert from 'node:assert/strict';
import { takes } from '../protocol/runner';
import { Courier } from './courier';
import { HookReceipts } from './hookReceipts';
import { Reporter } from './reporter';

const message = (id, steer = false) => ({ id, heading: `[heading ${id}]`, text: 'same text', images: [], steer });

function rig() {
  const reporter = new Reporter({ model: null, effort: null });
  const handed = [];
  const courier = new Courier(reporter, async ({ id }) => void handed.push(id));
  const receipts = new HookReceipts(courier);
  const state = (turn, reason = null) => (reporter.update({ turn, reason }), receipts.takeActivity(reporter.snapshot));
  state('waiting');
  return {
    ...{ reporter, handed, courier, state },
    prompt: (turn, text) => receipts.takeHook({ event: 'prompt', turn, text }),
    stop: (turn, text) => receipts.takeHook({ event: 'finished', turn, text }),
  };
}

suite('the courier', () => {
  const answered = (reply, ending = 'finished', joined = false) => ({ state: 'answered', joined, ending, reply });

  test("the last turn's late status does not answer the next message", () => {
    const { courier, reporter, prompt, stop, state } = rig();
    courier.offer(message('a'));
    prompt('t1', '[heading a]\nsame text');
    state('working');
    state('waiting');
    assert.deepEqual(reporter.snapshot.deliveries, { a: { state: 'taken', joined: false } });
    stop('t1', 'done');
    state('waiting');
    assert.deepEqual(reporter.snapshot.deliveries, { a: answered('done') });
  });

  test("a turn that a user's Stop hook prolongs is answered by its true last words", () => {
    const { courier, reporter, prompt, stop, state } = rig();
    courier.offer(message('a'));
    state('working');
    prompt('t1', '[heading a]');
    stop('t1', 'nearly');
    state('working');
    stop('t1', 'truly');
    state('waiting');
    assert.deepEqual(reporter.snapshot.deliveries, { a: answered('truly') });
  });

  test("a person's prompt is no receipt, and a steer that missed its turn has one of its own", () => {
    const { courier, reporter, prompt, stop, state } = rig();
    prompt('t1', 'same text');
    state('working');
    courier.offer(message('a', true));
    stop('t1', 'for the person');
    prompt('t2', 'Wrapped: [heading a]\nsame text');
    stop('t2', 'for a');
    state('waiting');
    assert.deepEqual(reporter.snapshot.deliveries, { a: answered('for a') });
  });

  test('whatever happens, nothing is handed over twice, to an agent that asks, or beside another', () => {
    const step = fc.oneof(
      fc.tuple(fc.constant('offer'), fc.constantFrom('a', 'b', 'c', 'd'), fc.boolean()),
      fc.tuple(fc.constant('state'), fc.constantFrom('working', 'asking', 'waiting', 'unknown')),
      fc.tuple(
        fc.constantFrom('prompt', 'stop', 'forget'),
        fc.constantFrom('a', 'b', 'c', 'd'),
        fc.constantFrom('t1', 't2'),
      ),
    );
    const holds = (steps) => {
      const { courier, reporter, handed, prompt, stop, state } = rig();
      for (const [kind, first, second] of steps) {
        const [{ turn }, count] = [reporter.snapshot, handed.length];
        if (kind === 'offer' && !courier.has(first)) courier.offer(message(first, second));
        if (kind === 'state') state(first);
        if (kind === 'prompt') prompt(second, `[heading ${first}]`);
        if (kind === 'stop') stop(second, 'reply');
        if (kind === 'forget') courier.forget(first);
        if (handed.length > count) assert.ok(turn === 'waiting' || (turn === 'working' && second));
        const { deliveries } = reporter.snapshot;
        const waiting = Object.values(deliveries).filter(({ state }) => state === 'handed');
        assert.ok(waiting.length === 0 || (waiting.length === 1 && takes(reporter.snapshot) === 'none'));
        assert.ok(Object.keys(deliveries).every((id) => handed.includes(id)));
      }
      assert.equal(new Set(handed).size, handed.length);
    };
    fc.assert(fc.property(fc.array(step, { maxLength: 40, size: 'max' }), holds), { seed: 4, numRuns: 500 });
  });
});
