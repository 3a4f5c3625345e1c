import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readLines } from '../../extension/platform/lines';
import { holdPuppet, puppetSettings } from '../support/puppet';
import { claudeTranscript } from '../support/transcripts';
import { velaScript } from '../support/world';
import { cpuMs, inWorld, memoryMb, node24, percentile, report, timeCommand, timed, unitN } from './measure';

export const vstat = () =>
  inWorld(async (world) => {
    const shell = await world.shell();
    const base = await unitN(world);
    report('N, `node -e 0`', base, 'ms');
    let count = 1;
    for (const sessions of [200, 2000]) {
      for (; count < sessions; count++)
        claudeTranscript(world.home, world.project).add(`Work on part ${count} of the billing service`);
      await world.velaJson(['import']);
      const time = (env) => timeCommand(world, [join(world.paths.bin, 'vstat')], { env, runs: 100 });
      const hasTarget = sessions === 200;
      report(`\`vstat\`, ${sessions} sessions`, await time(shell.env), 'ms', {
        base,
        target: hasTarget ? 0.6 : undefined,
      });
      report('… through the Node client', await time({ ...shell.env, PATH: world.paths.bin }), 'ms', {
        base,
        target: hasTarget ? 1.6 : undefined,
      });
    }
  });

export const state = () =>
  inWorld(async (world) => {
    const shell = await world.shell();
    await world.configure({ agents: puppetSettings(world) });
    const { id } = await shell.spawn('claude', 'Puppet');
    const puppet = await holdPuppet(world, id);
    const latencies = [];
    for (let round = 0; round < 60; round++) {
      const waiting = shell.run('vstat', [id, '--wait']);
      await sleep(200);
      latencies.push(await timed(() => (puppet.report(round % 2 ? 'done' : 'working'), waiting)));
    }
    report("Agent's signal to the exit of `vstat --wait`, p95", percentile(latencies, 0.95), 'ms', { target: 100 });
  });

export const failover = () =>
  inWorld(async (world) => {
    const shell = await world.shell();
    async function killAndAsk(beforeEach = async () => undefined) {
      const times = [];
      for (let round = 0; round < 15; round++) {
        await beforeEach();
        await sleep(600);
        const server = await world.serverPid();
        times.push(await timed(() => (process.kill(server, 'SIGKILL'), shell.json('vstat'))));
      }
      return percentile(times, 0.5);
    }
    const standBy = () =>
      new Promise((resolve) => readLines(world.start(node24, [velaScript, 'serve']).stdout, resolve));
    report('Failover to a server that `vstat` starts, p50', await killAndAsk(), 'ms', { target: 300 });
    report('Failover to a waiting server, p50', await killAndAsk(standBy), 'ms', { target: 300 });

    for (let index = 0; index < 5000; index++)
      claudeTranscript(world.home, world.project, { time: 1.7e12 }).add(`Chore ${index}`);
    await world.velaJson(['import']);
    report('… with 5,000 sessions', await killAndAsk(standBy), 'ms', { target: 300 });
    await sleep(15_000);
    const server = await world.serverPid();
    const before = cpuMs(server);
    await sleep(20_000);
    report('Idle server with 5,000 sessions', (cpuMs(server) - before) / 200, '% CPU', { target: 0.5 });
  });

export const runner = () =>
  inWorld(async (world) => {
    const shell = await world.shell();
    await world.configure();
    const empty = world.start(node24, ['-e', 'setInterval(() => {}, 1000)']);
    const runnerOf = async (id) => {
      const { pid } = await shell.reaches(id, { state: 'waiting' });
      await sleep(3000);
      return (await world.processes()).find((each) => each.pid === pid).parentPid;
    };
    for (const agent of ['claude', 'codex']) {
      const { id } = await shell.spawn(agent, 'hello there');
      await world.terminal(['continue', id]).shows('Reply: hello there');
      report(
        `One runner over an empty Node process, ${agent}`,
        memoryMb(await runnerOf(id)) - memoryMb(empty.pid),
        'MB',
        { target: 30 },
      );
    }
    const flood = `stdout.write('${'a line of output that scrolls by '.repeat(3)}\\n'.repeat(20_000));`;
    await world.configure({ agents: puppetSettings(world, flood) });
    const { id } = await shell.spawn('claude', 'Puppet');
    report('… with its 5,000 lines of scrollback full', memoryMb(await runnerOf(id)) - memoryMb(empty.pid), 'MB', {
      target: 30,
    });
  });

/** From the start of `vtell` to the agent's own word that it has taken the message, which is when the command exits. */
export const vtell = () =>
  inWorld(async (world) => {
    const shell = await world.shell();
    await world.configure();
    for (const agent of ['claude', 'codex'])
      for (const view of ['terminal', 'chat']) {
        const { id } = await shell.spawn(agent, 'hello there', ['--view', view, '--wait']);
        const times = [];
        for (let round = 0; round < 21; round++) {
          await shell.reaches(id, { state: 'waiting' });
          await sleep(400);
          times.push(await timed(() => shell.json('vtell', [id, `Message ${round}`])));
        }
        report(`\`vtell\` to an idle ${agent} in its ${view}, start to exit, p95`, percentile(times, 0.95), 'ms', {
          target: 100,
        });
        await world.velaJson(['sessions', 'stop', id]);
      }
  });
