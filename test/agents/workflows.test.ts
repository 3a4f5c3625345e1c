import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectMcp } from '../support/mcp';
import { EDITED_PROMPT, playRoles, THREE_TASKS } from '../support/roles';
import { isWindows } from '../support/system';
import { eventually, until } from '../support/until';
import { connectWindow } from '../support/window';
import { killIfAlive, useWorld } from '../support/world';

suite('workflows', () => {
  const t = useWorld();
  const status = (id) => t.shell.json('vflow', ['status', id]);
  const prompts = (pattern) =>
    t.world.model.requests
      .filter(({ prompt, toolOutput }) => toolOutput === undefined && pattern.test(prompt))
      .map(({ prompt }) => prompt);
  const tasksAre = (id, expected, timeoutMs?) =>
    until(
      'the tasks',
      async () => {
        const now = await status(id);
        assert.deepEqual(
          now.tasks.map(({ state, round }) => `${state} ${round}`),
          expected,
          JSON.stringify(now),
        );
        return now;
      },
      timeoutMs,
    );
  async function start(script, ...args) {
    t.world.commit({ 'formats.txt': 'none\n' });
    t.world.configureAgents({ claudeAllows: ['Bash(echo:*)', 'Bash(true)'] });
    t.world.model.follow(playRoles(script));
    return t.shell.json('vspawn', [
      '--yes',
      '--plan-execute',
      '--view',
      'chat',
      '--exec-agent',
      'codex',
      ...args,
      'Add export',
    ]);
  }
  /** Runs a command as one of the sessions, which a test may do because it can read their environment. */
  async function as(id, command, args, options = {}) {
    return t.shell.run(command, args, { ...options, env: await t.world.identityOf(id) });
  }

  test('complete with the server killed at every step, and with the window closed after the confirmation', async () => {
    const { world, shell } = t;
    // Each request to the model follows a delivery or a step, and the next step follows it.
    let kills = 0;
    let isOver = false;
    const killing = (async () => {
      for (let seen = 0; !isOver; kills++) {
        await until('a step', () => isOver || world.model.requests.length > seen, 200_000);
        seen = world.model.requests.length;
        if (!isOver) killIfAlive(await until('a server', () => world.serverPid()));
      }
    })();
    const { workflowId, session } = await start(
      THREE_TASKS,
      '--split-tasks',
      '--view',
      isWindows ? 'chat' : 'terminal',
    );
    await until(
      'the proposal',
      async () =>
        (await status(workflowId)).state === 'awaiting_confirmation' &&
        (await shell.status(session.id)).state === 'waiting',
    );
    const { window, card } = await until('the card', async () => {
      const opened = await connectWindow(world, {}, 2000);
      return { window: opened, card: await until('it', () => opened.cards()[0], 2000) };
    });
    card.subject.tasks[1].prompt = EDITED_PROMPT;
    await until('the answer', () =>
      world.call('approvals.answer', { id: card.id, subject: card.subject, isAccepted: true }),
    );
    window.close();
    killIfAlive(await until('a server', () => world.serverPid()));

    const { state, tasks } = await tasksAre(workflowId, ['completed 1', 'completed 1', 'completed 2'], 150_000).finally(
      () => (isOver = true),
    );
    await killing;
    assert.ok(kills >= 10, `${kills} kills`);
    const written = tasks.map(({ cwd, name }) =>
      readFileSync(join(cwd, `${name.split(' ')[0].toLowerCase()}.txt`), 'utf8'),
    );
    assert.deepEqual(
      [state, written, readFileSync(join(tasks[1].cwd, 'formats.txt'), 'utf8')],
      ['completed', ['csv\n', 'json\n', 'xml\n'], 'json\n'],
    );
    assert.deepEqual(world.git('branch', '--format=%(refname:short)').split('\n'), [
      'main',
      'vela/csv-export',
      'vela/json-export',
      'vela/plan-add-export',
      'vela/xml-export',
    ]);
    const all = prompts(/./);
    assert.deepEqual([all.length, new Set(all).size, world.git('status', '--short')], [10, 10, '']);
    assert.equal(
      prompts(
        new RegExp(
          `^Report on round 2 of "XML export" \\(\\w+\\), on branch vela/xml-export, in ${tasks[2].cwd}:\\n\\nIt is done`,
        ),
      ).length,
      1,
    );
  });

  test('a Codex planner and a Claude executor share a worktree, and --wait returns with the end', async () => {
    const { shell } = t;
    const { workflow, worktree, session } = await start(
      { assignment: 'true' },
      '--plan-agent',
      'codex',
      '--exec-agent',
      'claude',
      '--worktree',
      '--wait',
    );
    const [task] = workflow.tasks;
    assert.deepEqual(
      [workflow.state, workflow.plannerId, task.id, task.cwd, session.cwd],
      ['completed', session.id, workflow.id, worktree.path, worktree.path],
    );
    const { sessions } = await shell.json('vstat', [workflow.id]);
    assert.deepEqual(sessions.map(({ agent, parentId }) => [agent, parentId]).sort(), [
      ['claude', session.id],
      ['codex', shell.id],
    ]);
    const { messages } = await shell.json('vrefer', [session.id]);
    assert.deepEqual(messages.findLast(({ from }) => from).from, {
      id: task.executorId,
      name: 'Add export',
      agent: 'claude',
    });
    const { call, fails } = await connectMcp(t.world, shell.env);
    assert.match(await call('flow', { action: 'status', id: workflow.id }), /is completed, round 1/);
    await fails('flow', { action: 'report', round: 1, message: 'x' }, /Only a workflow's executor may report/);
  });

  test('a wrong step changes nothing, and a report that is retried across servers arrives once (scenario 8)', async () => {
    const { world, shell } = t;
    const { workflowId: id, session } = await start({ assignment: 'hold: work' });
    const before = await tasksAre(id, ['executing 1']);
    const [planner, executor] = [session.id, before.tasks[0].executorId];
    await until('the executor', () => world.model.isHolding('work'));
    await shell.json('vtell', [planner, 'hold: planner']);
    const refusals = [
      [shell.run('vflow', ['accept', id]), /Only its planner may accept/],
      [shell.run('vtell', ['--report', '--round', '1', 'x']), /Only a workflow's executor/],
      [as(planner, 'vflow', ['accept', id, '--round', '1']), /is executing, which allows no accept/],
      [as(planner, 'vflow', ['dispatch', id, 'more']), /allows no dispatch/],
      [as(planner, 'vflow', ['propose', id, '{"tasks":[{"name":"a","prompt":"b"}]}']), /has one task/],
      [as(executor, 'vtell', ['--report', '--round', '2', 'x']), /takes --round 1, not 2/],
      [as(executor, 'vtell', [shell.id, '--report', '--round', '1', 'x']), /A report goes to the planner/],
      [as(executor, 'vflow', ['stop', id]), /Only a person, its planner or whoever started it/],
      [shell.run('vflow', ['status', 'ffffffff']), /No workflow or task has the id/],
    ] as const;
    for (const [running, pattern] of refusals)
      assert.match(await running.then(({ code, err }) => `${code} ${err}`), new RegExp(`^1 .*${pattern.source}`));
    assert.deepEqual(await status(id), before);

    const report = (text) =>
      as(executor, 'vtell', ['@parent', '--report', '--round', '1', '--message-id', messageId], { input: text });
    const messageId = `msg-${randomUUID()}`;
    killIfAlive(await world.serverPid());
    assert.match((await report('the report')).out, /queued/);
    killIfAlive(await world.serverPid());
    assert.match((await report('the report')).out, /queued/);
    assert.match((await report('another')).err, /another text/);
    assert.equal((await tasksAre(id, ['reviewing 1'])).tasks[0].pendingReport, true);
    world.model.release('planner');
    assert.equal((await tasksAre(id, ['completed 1'])).tasks[0].pendingReport, false);
    assert.match((await report('the report')).out, /sent/);
    assert.equal(prompts(/the report$/).length, 1);
  });

  test('an executor that forgets to report is nudged once and then blocked, and the others go on (scenario 9)', async () => {
    const { world, shell } = t;
    const window = await connectWindow(world);
    const tasks = [
      { name: 'one', prompt: 'true' },
      { name: 'forgetful', prompt: 'say: The result is 42' },
      { name: 'dropped', prompt: 'true' },
    ];
    let proposals = 0;
    const told = (words) =>
      words === 'Smaller, please'
        ? `run: vflow propose ${workflowId} '${JSON.stringify({ tasks: (proposals++, [...tasks, { name: 'two', prompt: 'true' }]) })}'`
        : undefined;
    const { workflowId, session } = await start({ tasks, told }, '--split-tasks', '--worktree-mode', 'none');
    await window.answerCard(false, (subject) => (subject.feedback = 'Smaller, please'));
    await window.answerCard(true, (subject) => subject.tasks.splice(2, 1));
    await shell.run('vstat', [workflowId, '--follow']);
    const { state, reason, tasks: ended } = await status(workflowId);
    assert.deepEqual(
      [state, ended.map((task) => task.state), proposals > 0],
      ['blocked', ['completed', 'blocked', 'completed'], true],
    );
    assert.equal(reason, 'forgetful: the executor has ended its turn without handing on');
    assert.equal(prompts(/^Your turn has ended/).length, 1);
    assert.match(prompts(/^Task "forgetful" .* is blocked/).join(), /last message:\nThe result is 42/);
    await eventually(() =>
      assert.deepEqual(
        window.notices().map(({ kind, session: { id } }) => [kind, id]),
        [
          ['trouble', session.id],
          ['attention', session.id],
        ],
      ),
    );

    // A dispatch unblocks, and wakes an executor that has been stopped.
    await world.velaJson(['sessions', 'stop', ended[1].executorId]);
    await as(session.id, 'vflow', ['dispatch', ended[1].id, '--round', '2', 'true']);
    await tasksAre(workflowId, ['completed 1', 'completed 2', 'completed 1']);
    await eventually(() => assert.ok(window.notices().some(({ kind }) => kind === 'completed')));
  });

  test('a usage limit in round 2 blocks the task and keeps the round; going on by itself is a setting (scenario 4)', async () => {
    const { world, shell } = t;
    const told = (words) =>
      /^The usage limit may have passed/.test(words) ? 'run: vtell --report --round 2 "at last"' : undefined;
    const { workflowId } = await start({
      assignment: 'true',
      review: ({ round }) => (round === 1 ? 'limit: now' : undefined),
      told,
    });
    const { reason, tasks } = await tasksAre(workflowId, ['blocked 2']);
    assert.match(reason, /^the executor has reached a usage limit/);
    await shell.reaches(tasks[0].executorId, { state: 'waiting', reason: 'usage-limit' });
    await shell.run('vstat', [workflowId, '--follow']);
    assert.deepEqual([prompts(/is blocked in round 2/).length, prompts(/^(Your turn|The usage limit)/)], [1, []]);
    await world.configure({ workflow: { retryAfterLimitMinutes: 0.001 } });
    killIfAlive(await world.serverPid());
    await tasksAre(workflowId, ['completed 2']);
  });

  test('an executor that dies is resumed once, and one that the user stops stays stopped', async () => {
    const { world, shell } = t;
    const { workflowId, session } = await start({
      assignment: 'hold: first',
      told: (words) => (/^Your session ended/.test(words) ? 'hold: second' : undefined),
    });
    const [{ executorId }] = (await tasksAre(workflowId, ['executing 1'])).tasks;
    await until('the executor', () => world.model.isHolding('first'));
    killIfAlive((await shell.status(executorId)).pid);
    await until('it to be resumed', () => world.model.isHolding('second'));
    await world.velaJson(['sessions', 'stop', session.id, '--tree']);
    assert.equal((await tasksAre(workflowId, ['blocked 1'])).reason, 'the executor has been stopped');
    await shell.run('vstat', [workflowId, '--follow']);
    assert.deepEqual(
      (await shell.json('vstat', [workflowId])).sessions.map(({ live, queued }) => [live, queued]),
      [
        [false, 0],
        [false, 0],
      ],
    );
  });

  for (const agent of ['claude', 'codex'])
    test(`stopping one task interrupts its executor and leaves the others; stopping the workflow ends them all: ${agent}`, async () => {
      const { world, shell } = t;
      const window = await connectWindow(world);
      const tasks = ['a', 'b'].map((name) => ({ name, prompt: `hold: ${name}` }));
      const { workflowId } = await start({ tasks }, '--split-tasks', '--exec-agent', agent, '--view', 'terminal');
      await window.answerCard();
      await until('both executors', () => world.model.isHolding('a') && world.model.isHolding('b'));
      const [a, b] = (await status(workflowId)).tasks;
      for (const { executorId } of [a, b]) await shell.reaches(executorId, { state: 'working', queued: 0 });
      await shell.json('vflow', ['stop', a.id]);
      await shell.reaches(a.executorId, { state: 'waiting', reason: 'interrupted' });
      await tasksAre(workflowId, ['stopped 1', 'executing 1']);
      await shell.reaches(b.executorId, { state: 'working' });
      assert.equal((await shell.json('vflow', ['stop', workflowId])).state, 'stopped');
      await shell.reaches(b.executorId, { state: 'waiting', reason: 'interrupted' });
      assert.match((await as(b.executorId, 'vtell', ['--report', '--round', '1', 'late'])).err, /is stopped/);
      assert.ok(existsSync(a.cwd) && a.cwd !== b.cwd);
    });

  test('what cannot be honoured is refused before anything exists', async () => {
    const { world, shell } = t;
    const spawn = (...args) =>
      shell.run('vspawn', ['--yes', ...args, 'goal']).then(({ code, err }) => `${code} ${err}`);
    assert.match(await spawn('--split-tasks'), /^2 .*--split-tasks goes with --plan-execute/);
    assert.match(await spawn('--plan-execute', '--exec-effort', 'heroic'), /^1 .*has no effort "heroic"/);
    assert.match(await spawn('--plan-execute', '--split-tasks'), /^1 .*has no commit/);
    await world.configure({ spawn: { maxDepth: 1 } });
    assert.match(await spawn('--plan-execute'), /^1 .*nested 1 deep/);
    assert.deepEqual(
      [await shell.json('vflow', ['status']), (await shell.json('vstat')).sessions.length],
      [{ workflows: [] }, 1],
    );
  });
});
