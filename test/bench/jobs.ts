import { join } from 'node:path';
import { writeFile } from '../support/files';
import { connectMcp } from '../support/mcp';
import { claudeTranscript } from '../support/transcripts';
import { until } from '../support/until';
import { inWorld, memoryMb, percentile, report, timeCommand, timed, unitN } from './measure';

const outputOf = (megabytes) => `yes "a line of a build log, about as long as they are" | head -c ${megabytes}M`;

export const vrun = () =>
  inWorld(async (world) => {
    const { env, run } = await world.shell();
    const program = join(world.paths.bin, 'vrun');
    const base = await unitN(world);
    report('`vrun true`', await timeCommand(world, [program, 'nothing', 'true'], { env }), 'ms', { base, target: 5 });

    const runs = 5;
    const redirect = await timeCommand(world, ['sh', '-c', `${outputOf(1024)} > ${world.folder}/log`], { runs });
    const asJob = await timeCommand(world, [program, 'flood', 'sh', '-c', outputOf(1024)], { env, runs });
    report('`vrun` of 1 GB of output', asJob, 'ms', { base: redirect, of: '× a redirect', target: 2 });
    for (const megabytes of [1, 1024]) {
      const gate = join(world.folder, `gate-${megabytes}`);
      const script = `${outputOf(megabytes)}; echo; echo "supervisor $PPID"; until [ -e ${gate} ]; do sleep 0.05; done`;
      const job = run('vrun', [`memory-${megabytes}`, 'sh', '-c', script]);
      const [, pid] = await until('the output', async () =>
        /supervisor (\d+)/.exec((await run('vrun', ['--status', `memory-${megabytes}`])).out),
      );
      report(`… the supervisor's peak memory after ${megabytes} MB`, memoryMb(pid, 'VmHWM'), 'MB');
      writeFile(gate, '');
      await job;
    }
  });

export const mcp = () =>
  inWorld(async (world) => {
    const shell = await world.shell();
    for (let count = 1; count < 200; count++)
      claudeTranscript(world.home, world.project).add(`Work on part ${count} of the billing service`, {
        answer: 'Done.',
      });
    await world.velaJson(['import']);
    const base = await unitN(world);
    let call;
    report(
      'MCP: start to initialised',
      await timed(async () => ({ call } = await connectMcp(world, shell.env))),
      'ms',
      { base },
    );
    const trips = [
      ['`stat`, 200 sessions', 'stat', {}, 0.6],
      ['`search`', 'search', { query: 'part 57' }, 0.7],
      ['`refer`', 'refer', { session: 'part 157', last: 5 }, undefined],
      ['`bash` of `true`', 'bash', { command: 'true' }, 5],
    ] as const;
    for (const [what, tool, input, target] of trips) {
      const times = [];
      for (let round = 0; round < 40; round++) times.push(await timed(() => call(tool, input)));
      report(`MCP round trip: ${what}`, percentile(times, 0.5), 'ms', { base, target });
    }
  });
