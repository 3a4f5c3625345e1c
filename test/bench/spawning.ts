import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeFile } from '../support/files';
import { runProgram } from '../support/programs';
import { until } from '../support/until';
import { inWorld, percentile, report, timed } from './measure';

const ROUNDS = 9;
const MORE = { target: 300 };

/** The median time from `start` until the model is asked the task. `start` returns what ends the agent. */
async function toFirstMessage(world, label, start) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const task = `${label} number ${round}`;
    const startedAt = Date.now();
    const end = start(task);
    times.push(
      (await until('the task', () => world.model.requests.find(({ prompt }) => prompt === task))).at - startedAt,
    );
    await (
      await end
    )();
    await sleep(500);
  }
  return percentile(times, 0.5);
}

const viaVela = (world, shell, agent, args) => async (task) => {
  const { id } = await shell.spawn(agent, task, args);
  return () => world.velaJson(['sessions', 'stop', id]);
};

export const spawn = () =>
  inWorld(async (world) => {
    const shell = await world.shell();
    await world.configure();
    const direct = { claude: ['--permission-mode', 'manual'], codex: ['--no-daemon'] };
    for (const agent of ['claude', 'codex']) {
      const alone = await toFirstMessage(
        world,
        `${agent} alone`,
        (task) => world.program(join(world.agents, agent), [...direct[agent], task]).close,
      );
      report(`${agent} started directly, to its first message`, alone, 'ms');
      for (const view of ['terminal', 'chat']) {
        const ours = await toFirstMessage(world, `${agent} ${view}`, viaVela(world, shell, agent, ['--view', view]));
        report(`… \`vspawn\` into the ${view} view takes longer by`, ours - alone, 'ms', MORE);
      }
    }
  });

export const worktree = () =>
  inWorld(async (world) => {
    const shell = await world.shell();
    await world.configure({ spawn: { maxLive: 100 } });
    for (let index = 0; index < 20_000; index++)
      writeFile(
        join(world.project, `package${index % 40}`, `part${index % 1000}`, `file${index}.ts`),
        `export const value = ${index};\n`.repeat(40),
      );
    writeFile(join(world.project, '.env'), 'KEY=1');
    world.git('add', 'package*');
    world.commit({ '.gitignore': '.env\n', '.worktreeinclude': '.env\n' });
    const [alone, ours] = [[], []];
    for (let round = 0; round < 5; round++) {
      const folder = join(world.folder, `plain${round}`);
      const settle = () => runProgram('sync', [], {});
      await settle();
      alone.push(
        await timed(() =>
          runProgram('git', ['worktree', 'add', '-q', '-b', `plain${round}`, folder], {
            cwd: world.project,
            env: world.env,
          }),
        ),
      );
      await settle();
      let id;
      ours.push(await timed(async () => ({ id } = await shell.spawn('claude', `Task ${round}`, ['--worktree']))));
      await world.velaJson(['sessions', 'stop', id]);
    }
    report('`git worktree add`, 20,000 files', percentile(alone, 0.5), 'ms');
    report(
      '… `vspawn-tree`, until its agent runs, takes longer by',
      percentile(ours, 0.5) - percentile(alone, 0.5),
      'ms',
      MORE,
    );
    for (const [what, args] of [
      ['changes', []],
      ['merge', ['--preview']],
    ] as const)
      report(
        `\`vela worktrees ${[what, ...args].join(' ')}\` there`,
        await timed(() => world.velaJson(['worktrees', what, 'task-4', ...args])),
        'ms',
      );
  });
