import { cpus } from 'node:os';
import { activation, chat, editor } from './editor';
import { everything } from './everything';
import { large, medium, small, vrefer } from './history';
import { mcp, vrun } from './jobs';
import { notes, vkb } from './knowledge';
import { failover, runner, state, vstat, vtell } from './sessions';
import { spawn, worktree } from './spawning';
import { views } from './views';

const BENCHMARKS = {
  vstat,
  state,
  failover,
  runner,
  spawn,
  worktree,
  vtell,
  vrun,
  mcp,
  vrefer,
  small,
  medium,
  large,
  vkb,
  notes,
  activation,
  editor,
  chat,
  views,
  everything,
};

async function main(names) {
  const unknown = names.find((name) => !(name in BENCHMARKS));
  if (unknown)
    throw new Error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(BENCHMARKS).join(', ')}.`);
  console.log(`\n${cpus().length} × ${cpus()[0].model}\n\n| What | Measured | Target | |\n|---|---|---|---|`);
  for (const name of names) await BENCHMARKS[name]();
}

main(process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS)).then(
  () => process.exit(),
  (error) => (console.error(error), process.exit(1)),
);
