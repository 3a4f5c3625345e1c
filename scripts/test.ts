import spawn from 'cross-spawn';
import { once } from 'node:events';
import { bundleAll } from './bundle';
import { main, root } from './programs';
import { condaProgram, installAgents, offline, prepareEditor } from './rig';
import { buildVsix } from './vsix';

const UNITS = '{extension,cli,webview-ui}/**/*.test.ts';
const QUICK = [UNITS, 'test/commands/*.test.ts'];
/** The longest first, so that neither of the pair is left to finish alone. */
const OFFLINE = [
  ...['editor', 'agents', 'faults', 'history', 'portable'].map((folder) => `test/${folder}/*.test.ts`),
  ...QUICK,
];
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

async function runCheck(program: string, args: string[]): Promise<void> {
  const [code] = (await once(spawn(program, args, { cwd: root, stdio: 'inherit' }), 'close')) as [number | null];
  totals.failed += Number(code !== 0);
}

async function runChecks(): Promise<void> {
  for (const check of CHECKS) await runCheck('npx', check);
}

/** What needs a program that npm does not have. */
async function runWithOtherPrograms(): Promise<void> {
  const [actionlint, pwsh] = [condaProgram('actionlint', 'actionlint'), condaProgram('pwsh', 'powershell')];
  if (actionlint) await runCheck(actionlint, []);
  else console.log('NOT RUN: the check of .github/workflows, which needs actionlint or micromamba on PATH.');
  if (pwsh) await runMocha(offline(mocha(['test/powershell/*.test.ts'])), { TEST_PWSH: pwsh });
  else console.log('NOT RUN: test/powershell, which needs pwsh or micromamba on PATH.');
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
    if (chosen.length > 0) await runMocha(offline(mocha(chosen)), editor);
    else {
      await Promise.all([runChecks(), runMocha(mocha(ONLINE)).then(runWithOtherPrograms)]);
      await runMocha(offline(mocha([...IN_PAIRS, ...OFFLINE])), editor);
    }
  }
  console.log(`${totals.passed} passed, ${totals.failed} failed`);
  process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0;
});
