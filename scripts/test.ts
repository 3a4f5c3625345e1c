import spawn from 'cross-spawn';
import { once } from 'node:events';
import { bundleAll } from './bundle';
import { main, root } from './programs';
import { installAgents, offline, prepareEditor } from './rig';
import { buildVsix } from './vsix';

const QUICK = ['{extension,cli,webview-ui}/**/*.test.ts', 'test/commands/*.test.ts'];
/** The longest first, so that neither of the pair is left to finish alone. */
const OFFLINE = [...['editor', 'agents', 'faults', 'history'].map((folder) => `test/${folder}/*.test.ts`), ...QUICK];
/** These install the package as a user would, from the registry. */
const ONLINE = ['test/install/*.test.ts'];
/** Most tests wait for an agent or a browser. More at once would starve them on two cores. */
const IN_PAIRS = ['--parallel', '--jobs', '2'];
const CHECKS = [
  ['tsc'],
  ['tsc', '-p', 'webview-ui'],
  ['eslint', '.'],
  ['prettier', '--check', '--log-level=warn', '.'],
];

const totals = { passed: 0, failed: 0 };

async function runMocha(command: string[], env: Record<string, string> = {}): Promise<void> {
  const [program = '', ...args] = command;
  const child = spawn(program, args, {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let printed = '';
  child.stdout?.on('data', (chunk: Buffer) => (printed += chunk.toString())).pipe(process.stdout);
  await once(child, 'close');
  const count = (word: string): number => Number(new RegExp(`^  (\\d+) ${word}`, 'm').exec(printed)?.[1] ?? 0);
  totals.passed += count('passing');
  // A run that crashed has failed, though it counted no failure.
  totals.failed += count('failing') || Number(child.exitCode !== 0);
}

async function runChecks(): Promise<void> {
  for (const check of CHECKS) {
    const [code] = (await once(spawn('npx', check, { cwd: root, stdio: 'inherit' }), 'close')) as [number | null];
    totals.failed += Number(code !== 0);
  }
}

const mocha = (args: string[]): string[] => [
  process.execPath,
  require.resolve('mocha/bin/mocha.js'),
  '--no-color',
  '--forbid-only',
  '--forbid-pending',
  ...args,
];

main(async () => {
  const chosen = process.argv.slice(2);
  if (chosen[0] === '--quick') {
    await bundleAll();
    await runMocha(mocha([...QUICK, ...chosen.slice(1)]));
  } else {
    await buildVsix();
    installAgents();
    const editor = await prepareEditor();
    if (chosen.length === 0) await Promise.all([runChecks(), runMocha(mocha(ONLINE))]);
    await runMocha(offline(mocha(chosen.length > 0 ? chosen : [...IN_PAIRS, ...OFFLINE])), editor);
  }
  console.log(`${totals.passed} passed, ${totals.failed} failed`);
  process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0;
});
