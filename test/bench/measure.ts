import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../../extension/protocol/variables';
import { installCodeServer } from '../../scripts/rig';
import { runProgram } from '../support/programs';
import { World } from '../support/world';

/** Node 24, as in current VS Code. It runs the server and the client, and defines N. */
export const node24 = installCodeServer().node;

export async function inWorld(work) {
  const world = await World.create({ node: node24 });
  try {
    await work(world);
  } finally {
    await world.close();
  }
}

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];

/** The median wall time of a whole process, in milliseconds. */
export async function timeCommand(world: World, command: string[], { env = world.env, runs = 30 } = {}) {
  const report = join(world.folder, 'hyperfine.json');
  const args = [
    '-N',
    '--warmup',
    '2',
    '--runs',
    String(runs),
    '--output',
    'pipe',
    '--export-json',
    report,
    command.map(shellQuote).join(' '),
  ];
  const { code, err } = await runProgram(process.env.BENCH_HYPERFINE, args, { env, cwd: world.project });
  assert.equal(code, 0, err);
  return JSON.parse(readFileSync(report, 'utf8')).results[0].median * 1000;
}

export const unitN = (world: World) => timeCommand(world, [node24, '-e', '0'], { runs: 60 });

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const memoryMb = (pid, field = 'VmRSS') =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

/** User and system time of all its threads. */
export function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

const rounded = (value) => Number(value.toPrecision(value < 10 ? 2 : 3));

/** Prints one row of a Markdown table. With a `base`, the figure and its target are ratios to that. */
export function report(what, value, unit, { target = undefined, base = undefined, of = 'N' } = {}) {
  const figure = base ? value / base : value;
  const measured = `${rounded(value)} ${unit}${base ? ` = ${rounded(figure)} ${of}` : ''}`;
  const verdict =
    target === undefined ? '| |' : `≤ ${target} ${base ? of : unit} | ${figure <= target ? 'met' : '**missed**'} |`;
  console.log(`| ${what} | ${measured} | ${verdict}`);
}

/** One row for the usual size and ten times that. */
export const reportScales = (what, [usual, tenfold]) =>
  console.log(`| ${what} | ${rounded(usual)} ms; at 10 ×, ${rounded(tenfold)} ms | | |`);
