import { main, run } from './programs';
import { installAgents, offline, prepareEditor, systemProgram } from './rig';
import { buildVsix } from './vsix';

main(async () => {
  if (process.platform !== 'linux') throw new Error('The benchmark reads /proc, so it runs on Linux only.');
  const [hyperfine, rg] = [systemProgram('hyperfine', 'hyperfine'), systemProgram('rg', 'ripgrep')];
  if (!hyperfine || !rg) throw new Error('The benchmark needs hyperfine and ripgrep on PATH.');
  await buildVsix();
  installAgents();
  const env = { ...process.env, ...(await prepareEditor()), BENCH_HYPERFINE: hyperfine, BENCH_RG: rg };
  const [program = '', ...args] = offline([
    process.execPath,
    '--import',
    'tsx',
    'test/bench/index.ts',
    ...process.argv.slice(2),
  ]);
  run(program, args, { env });
});
