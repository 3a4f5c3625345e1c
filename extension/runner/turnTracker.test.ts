import assert from 'node:assert/strict';
import fc from 'fast-check';
import { holds } from '../../test/support/checks';
import { parseProgramStatus } from './programStatus';
import { TurnTracker } from './turnTracker';

const limit = { event: 'failed', failure: { reason: 'usage-limit', detail: 'Try later' } };
const signalOf = (step) =>
  typeof step !== 'string'
    ? step
    : step.includes('=')
      ? { event: 'status', status: parseProgramStatus(step) }
      : { event: step };

/** The distinct states that the steps lead through. */
function statesOf(steps, hasTask = false) {
  const tracker = new TurnTracker(hasTask);
  const states = steps.map((step) => {
    tracker.take(signalOf(step));
    return [tracker.activity.turn, tracker.activity.reason].filter(Boolean).join(' ');
  });
  return states.filter((state, index) => state !== states[index - 1]);
}

suite('the turn tracker', () => {
  test('an interrupted turn ends as waiting, and the next turn forgets it', () =>
    assert.deepEqual(
      statesOf([
        'state=idle',
        'state=working',
        'prompt',
        'state=idle',
        'state=working',
        'prompt',
        'finished',
        'state=done',
        'state=idle',
      ]),
      ['waiting', 'working', 'waiting interrupted', 'working', 'waiting'],
    ));

  test('a slash command is no interrupt', () =>
    assert.deepEqual(statesOf(['state=idle', 'state=working', 'state=idle']), ['waiting', 'working', 'waiting']));

  test('an agent with a task is never waiting before it has taken it', () =>
    assert.deepEqual(
      statesOf(
        [
          'started',
          'state=blocked:kind=permission',
          'state=clear',
          'state=idle',
          'prompt',
          'state=working',
          'finished',
          'state=done',
        ],
        true,
      ),
      ['unknown starting', 'asking startup-dialog', 'unknown starting', 'working', 'waiting'],
    ));

  test('a task that starts no turn is given up on', () =>
    assert.deepEqual(statesOf(['state=idle', 'gave-up'], true), ['unknown starting', 'waiting']));

  test('a failure shows its kind from the first, whichever signal comes first', () => {
    for (const ending of [
      [limit, 'state=error'],
      ['state=error', limit],
    ])
      assert.deepEqual(statesOf(['state=working', 'prompt', ...ending, 'state=idle']), [
        'working',
        'waiting usage-limit',
      ]);
  });

  test('a failure that nothing explains is an API error', () =>
    assert.deepEqual(statesOf(['state=working', 'state=error', 'gave-up']), ['working', 'waiting api-error']));

  test('a part that is blocked makes the whole ask, until it or its parent is cleared', () =>
    assert.deepEqual(
      statesOf(['state=working', 'state=blocked:kind=question:id=a/b', 'state=clear:id=ab', 'state=clear:id=a']),
      ['working', 'asking question', 'working'],
    ));

  test('a command left in the background is no work, but the turn that its end starts is', () =>
    assert.deepEqual(
      statesOf(['state=working', 'prompt', 'finished-leaving-commands', 'state=working:msg=eA==', 'state=working']),
      ['working', 'waiting', 'working'],
    ));

  test('an agent that withdraws its status is unknown only if it then stays', () => {
    assert.deepEqual(statesOf(['state=done', 'state=clear']), ['waiting']);
    assert.deepEqual(statesOf(['state=done', 'state=clear', 'gave-up', 'state=idle']), [
      'waiting',
      'unknown no-signal',
      'waiting',
    ]);
  });

  test('an agent that reports nothing is unknown, whatever its hooks say', () =>
    assert.deepEqual(statesOf(['started', 'gave-up', 'prompt', 'finished']), [
      'unknown starting',
      'unknown no-signal',
    ]));

  test('it asks exactly while the agent says that it is blocked', () => {
    const steps = ['idle', 'working', 'blocked', 'done', 'error', 'clear'].map((state) => `state=${state}`);
    holds(
      fc.property(
        fc.array(fc.constantFrom<any>(...steps, 'prompt', 'finished', 'finished-leaving-commands', 'gave-up', limit), {
          minLength: 1,
        }),
        fc.boolean(),
        (taken, hasTask) => {
          const isBlocked = taken.findLast((step) => steps.includes(step)) === 'state=blocked';
          assert.equal(statesOf(taken, hasTask).at(-1).startsWith('asking'), isBlocked);
        },
      ),
    );
  });
});
