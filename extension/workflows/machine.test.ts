import fc from 'fast-check';
import assert from 'node:assert/strict';
import { isOver } from '../protocol/wording';
import { advance } from './machine';
import { holderOf, isUnsplit, newTask, stateOf } from './workflow';

const MAX_ROUNDS = 3;
const TASKS = ['a', 'b', 'c'].map((name) => ({ name, prompt: `do ${name}` }));
const NEXT_STATES = {
  planning: ['executing', 'awaiting_confirmation', 'blocked', 'stopped'],
  awaiting_confirmation: ['planning', 'stopped'],
  executing: ['reviewing', 'blocked', 'stopped'],
  reviewing: ['executing', 'completed', 'blocked', 'stopped'],
  blocked: ['planning', 'awaiting_confirmation', 'executing', 'reviewing', 'completed', 'stopped'],
  completed: [],
  stopped: [],
};

function machine(isSplit) {
  let count = 0;
  const newId = () => `id${++count}`;
  const run = {
    workflow: { id: 'flow', plannerId: 'planner', isSplit, tasks: [newTask('flow', 'goal')] },
    take(step) {
      const before = structuredClone(run.workflow);
      const outcome: any = advance(run.workflow, step, { id: newId(), now: 0, maxRounds: MAX_ROUNDS, newId });
      assert.deepEqual(run.workflow, before, 'the machine is pure');
      if (outcome.tasks) run.workflow = { ...before, tasks: outcome.tasks };
      return outcome;
    },
  };
  return run;
}

const move = fc.record({
  kind: fc.constantFrom(
    ...[
      'dispatch',
      'dispatch',
      'dispatch',
      'report',
      'report',
      'report',
      'report',
      'accept',
      'block',
      'propose',
      'propose',
    ],
    ...['confirm', 'confirm', 'reject', 'stall', 'stall', 'lose', 'resume', 'again', 'again'],
  ),
  task: fc.nat(2),
  caller: fc.constantFrom('right', 'right', 'right', 'right', 'planner', 'executor', 'other executor', 'stranger'),
  offBy: fc.constantFrom(0, 0, 0, 0, undefined, -1, 1),
  trouble: fc.constantFrom('silent', 'died', 'limit', 'stopped', 'failed'),
  stops: fc.nat(60).map((draw) => ['task', 'all'][draw]),
});

function stepFor(workflow, { kind, task: at, caller, offBy, trouble, stops }) {
  const { tasks } = workflow;
  const task = tasks[at % tasks.length];
  const executor = task.executorId ?? 'nobody';
  const right =
    kind === 'report' || kind === 'lose' || (kind === 'stall' && task.state === 'executing') ? executor : 'planner';
  const by =
    { right, executor, 'other executor': tasks[(at + 1) % tasks.length].executorId ?? 'nobody' }[caller] ?? caller;
  if (stops) return { kind: 'stop', by: null, taskId: stops === 'all' ? null : task.id };
  const round = offBy === undefined ? undefined : task.round + Number(kind === 'dispatch') + offBy;
  const rest = { tasks: TASKS.slice(0, at + 1), feedback: at ? 'smaller' : '', problem: 'gone', sessionId: by };
  return {
    kind,
    by,
    taskId: task.id,
    round,
    text: 'words',
    trouble: { kind: trouble, detail: 'x', lastWords: '' },
    ...rest,
  };
}

suite("a workflow's state machine", () => {
  test('over random steps, callers, rounds and retries it reaches no illegal state and delivers no step twice', () => {
    const reached = new Set();
    const property = fc.property(fc.boolean(), fc.array(move, { maxLength: 80, size: 'max' }), (isSplit, moves) => {
      const run = machine(isSplit);
      const delivered = new Set();
      const once = (what) => (assert.ok(!delivered.has(what), `${what} twice`), delivered.add(what));
      let last;
      for (const each of moves) {
        const before = run.workflow;
        const step = (last = each.kind === 'again' ? last : stepFor(before, each));
        if (!step) continue;
        const { refusal, effects } = run.take(step);
        if (refusal) continue;
        const { tasks } = run.workflow;
        const aimed = before.tasks.find(({ id }) => id === step.taskId);
        if (['dispatch', 'accept', 'propose'].includes(step.kind)) assert.equal(step.by, 'planner');
        if (step.kind === 'report') assert.equal(step.by, aimed.executorId);
        if (step.kind === 'block') assert.ok([aimed.executorId, 'planner'].includes(step.by));
        if (['dispatch', 'report', 'accept'].includes(step.kind) && step.round !== undefined)
          assert.equal(step.round, aimed.round + Number(step.kind === 'dispatch'));

        for (const task of tasks) {
          const was = before.tasks.find(({ id }) => id === task.id);
          reached.add(`${task.state} ${task.round}`);
          if (!was)
            assert.deepEqual([step.kind, isUnsplit(before), task.state, task.round], ['confirm', true, 'executing', 1]);
          else if (was.state !== task.state)
            assert.ok(NEXT_STATES[was.state].includes(task.state), `${was.state} to ${task.state}`);
          if (was && was.round !== task.round)
            assert.deepEqual([step.kind, step.taskId, task.round], ['dispatch', task.id, was.round + 1]);
          if (
            was &&
            'taskId' in step &&
            !['stall', 'lose', 'stop', 'propose', 'reject'].includes(step.kind) &&
            step.taskId !== task.id
          )
            assert.deepEqual(task, was);
          assert.ok(task.round <= MAX_ROUNDS);
          assert.equal(task.reason !== null, task.state === 'blocked' || task.reason === 'the user declined its tasks');
          if (task.state === 'executing') assert.ok(task.executorId && task.round > 0 && task.reportId === null);
          if (task.state === 'reviewing') assert.ok(task.reportId);
          if (task.state === 'completed') assert.ok(task.round > 0);
          // Whoever has a task now has been sent something that says so.
          const holder = holderOf(run.workflow, task);
          if (holder && (!was || holder !== holderOf(before, was)))
            assert.ok(
              effects.some(
                (effect) => effect.to === holder || (effect.kind === 'hire' && effect.task.executorId === holder),
              ),
            );
        }
        assert.equal(isOver({ state: stateOf(run.workflow) }), tasks.every(isOver));
        for (const effect of effects) {
          const [task] = effect.kind === 'hire' ? [effect.task] : (effect.tasks ?? []);
          if (effect.kind === 'letter') once(effect.id);
          if (effect.kind === 'hire') once(`hiring ${task.executorId}`);
          if (effect.kind === 'hire' || effect.about === 'assignment') once(`assignment ${task.id} ${task.round}`);
          if (effect.about === 'report') once(`report ${task.id} ${task.round}`);
        }
      }
    });
    fc.assert(property, { seed: 6, numRuns: 1500 });
    for (const state of Object.keys(NEXT_STATES))
      assert.ok(
        [...reached].some((each: string) => each.startsWith(state)),
        state,
      );
    assert.ok(reached.has(`completed ${MAX_ROUNDS}`));
  });

  test('the round after the last blocks the task, and the user is told once', () => {
    const run = machine(false);
    const dispatch = () => run.take({ kind: 'dispatch', by: 'planner', taskId: 'flow', text: 'again' });
    for (let round = 1; round <= MAX_ROUNDS; round++) {
      dispatch();
      run.take({ kind: 'report', by: run.workflow.tasks[0].executorId, taskId: 'flow', round, text: 'done' });
    }
    const outcomes = [dispatch(), dispatch()].map(({ isOutOfRounds, effects }) => [
      isOutOfRounds,
      effects.map(({ kind }) => kind),
    ]);
    assert.deepEqual(outcomes, [
      [true, ['alert']],
      [true, []],
    ]);
    assert.deepEqual([stateOf(run.workflow), run.workflow.tasks[0].round], ['blocked', MAX_ROUNDS]);
  });
});
