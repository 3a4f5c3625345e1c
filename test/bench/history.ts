import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { claudeTranscript } from '../support/transcripts';
import { CHINESE_WORD, RARE_WORD, RUSSIAN_WORD, writeCorpus } from './corpus';
import { cpuMs, inWorld, memoryMb, percentile, report, timeCommand, timed, unitN } from './measure';

/** Each query, what `rg` is given for it, and its targets: in N at 100k messages, and in `rg` at 1M. */
const QUERIES = [
  ['rare word', RARE_WORD, [RARE_WORD], 0.7, 0.2],
  ['common word', 'the', ['the'], 2, 0.5],
  ['several words', 'return value function', ['return'], 2, 0.5],
  ['prefix', 'config*', ['config'], 2, 0.5],
  ['two-letter prefix', 'co*', ['co'], undefined, 3],
  ['phrase', '"of the"', ['of the'], 2, 0.5],
  ['Russian', RUSSIAN_WORD, [RUSSIAN_WORD], 2, 0.5],
  ['Chinese', CHINESE_WORD, [CHINESE_WORD], 2, 0.5],
] as const;

/** How long `vstat` takes, at the 95th percentile, while something else goes on. */
async function vstatDuring(shell, work: Promise<unknown>, pauseMs) {
  let isOver = false;
  const times = [];
  const over = work.finally(() => (isOver = true));
  for (; !isOver; await sleep(pauseMs)) times.push(await timed(() => shell.run('vstat')));
  await over;
  return percentile(times, 0.95);
}

const atSize = (label, messages) => () =>
  inWorld(async (world) => {
    const textBytes = writeCorpus(world.home, world.project, messages);
    const shell = await world.shell();
    const [base, server] = [await unitN(world), await world.serverPid()];
    const [isMiddle, isLarge] = [messages === 100_000, messages === 1_000_000];

    const [cpuBefore, began] = [cpuMs(server), performance.now()];
    const importing = world.velaJson(['import']);
    const busyVstat = await vstatDuring(shell, importing, 100);
    assert.equal((await importing).messages, messages);
    report(
      `**${label} messages**, ${Math.round(textBytes / 1e6)} MB of text: import`,
      (performance.now() - began) / 1000,
      's',
    );
    if (messages >= 100_000) {
      report('Import, CPU per 100k messages', ((cpuMs(server) - cpuBefore) * 100_000) / messages, 'ms', {
        base,
        target: 270,
      });
      report('Import, peak memory', memoryMb(server, 'VmHWM'), 'MB', { target: 250 });
      report('`vstat` during the import, p95', busyVstat, 'ms', { target: 100 });
      const stored = statSync(world.paths.store).size + statSync(`${world.paths.store}-log`).size;
      report('Store', stored / 1e6, 'MB', { base: textBytes / 1e6, of: '× text', target: 1.6 });
    }

    for (const [name, query, pattern, inN, inRg] of QUERIES) {
      const ours = await timeCommand(world, [join(world.paths.bin, 'vsearch'), query], {
        env: shell.env,
        runs: isLarge ? 10 : 30,
      });
      const rg = await timeCommand(
        world,
        [
          'sh',
          '-c',
          '"$@"; [ $? -lt 2 ]',
          'sh',
          process.env.BENCH_RG,
          '-i',
          '-c',
          ...pattern,
          join(world.home, '.claude'),
        ],
        { runs: 5 },
      );
      const what = `\`vsearch\`, ${name} (\`rg\`: ${Math.round(rg)} ms)`;
      report(
        what,
        ours,
        'ms',
        isLarge ? { base: rg, of: '× `rg`', target: inRg } : { base, target: isMiddle ? inN : undefined },
      );
    }
    if (!isLarge) return;

    const searching = (async () => {
      for (let round = 0; round < 15; round++) await shell.run('vsearch', ['co*']);
    })();
    report('`vstat` during long queries, p95', await vstatDuring(shell, searching, 20), 'ms', { target: 100 });
    const growing = claudeTranscript(world.home, world.project);
    const delays = [];
    for (let round = 0; round < 20; round++) {
      growing.add(`fresh${round}word`);
      delays.push(
        await timed(async () => {
          while ((await shell.json('vsearch', [`fresh${round}word`])).results.length === 0);
        }),
      );
    }
    report('A new message findable, slowest of 20', Math.max(...delays), 'ms', { target: 1000 });
  });

export const [small, medium, large] = [atSize('1k', 1000), atSize('100k', 100_000), atSize('1M', 1_000_000)];

export const vrefer = () =>
  inWorld(async (world) => {
    for (const count of [50, 50_000]) writeCorpus(world.home, world.project, count, { perSession: count });
    const shell = await world.shell();
    await world.velaJson(['import']);
    const { sessions } = await world.velaJson(['sessions', 'list']);
    const time = (count) =>
      timeCommand(
        world,
        [join(world.paths.bin, 'vrefer'), sessions.find(({ messages }) => messages === count).id, '--last', '5'],
        { env: shell.env, runs: 100 },
      );
    const base = await time(50);
    report('`vrefer --last 5` of 50 messages', base, 'ms');
    report('… of 50k messages', await time(50_000), 'ms', { base, of: '× that', target: 1.5 });
  });
