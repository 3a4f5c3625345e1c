import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { inPowerShell } from '../../extension/platform/shell';
import { shellQuote } from '../../extension/protocol/variables';
import { writeFile } from '../support/files';
import { windowsTest } from '../support/system';
import { useWorld } from '../support/world';

suite("the commands, as typed into each of the system's shells (scenario 22)", () => {
  const t = useWorld('all');
  const WORDS = ['a "quoted" word', 'two\nlines & 100%PATH%', 'Иван', '007'];
  function printed([program, ...args]: string[], options = {}) {
    const { stdout, stderr, status } = spawnSync(program, args, {
      cwd: t.world.project,
      env: t.shell.env,
      windowsHide: true,
      ...options,
    });
    assert.equal(status, 3, `${stdout}${stderr}`);
    return JSON.parse(JSON.parse(stdout.toString()).tail);
  }
  const line = (words) => `vrun --json typed node ../echo.js ${words}`;
  suiteSetup(() => {
    const source = 'console.log(JSON.stringify(process.argv.slice(2))); process.exitCode = 3';
    writeFile(join(t.world.home, 'echo.js'), source);
  });

  test('bash', () => assert.deepEqual(printed(['bash', '-c', line(WORDS.map(shellQuote).join(' '))]), WORDS));

  windowsTest('PowerShell', () =>
    assert.deepEqual(printed(inPowerShell(line(`'a "quoted" word' "two\`nlines & 100%PATH%" Иван 007`))), WORDS),
  );

  windowsTest('cmd.exe', () => {
    const command = ['cmd.exe', '/d', '/s', '/c', `"${line('"a & b" Иван 007')}"`];
    assert.deepEqual(printed(command, { windowsVerbatimArguments: true }), ['a & b', 'Иван', '007']);
  });
});
