import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { noticeProgram } from '../../extension/editor/desktopNotice';
import { Paths } from '../../extension/platform/paths';
import { parseListing, WINDOWS_LISTING } from '../../extension/platform/processes';
import { inPowerShell } from '../../extension/platform/shell';
import { powerShellScript } from '../../extension/platform/windowsScripts';
import { hookCommand, hookProgram } from '../../extension/protocol/variables';
import { scratchFolder, writeFile } from '../support/files';
import { runProgram } from '../support/programs';
import { posixSuite, slashed, systemEnvironment } from '../support/system';

// For where there is no Windows. There, test/portable/shells.test.ts runs the real commands.
posixSuite('our scripts in a real PowerShell', () => {
  let folder;
  suiteSetup(() => {
    folder = scratchFolder();
    writeFile(join(folder, 'vtell.ps1'), powerShellScript('Ours'));
    // It stands in for the batch file, which only Windows can run.
    const echo = `[JSON.parse(process.env.VELA_ARGUMENTS), require('fs').readFileSync(0, 'utf8')]`;
    const program = `#!${process.execPath}\nconsole.log(JSON.stringify(${echo})); process.exitCode = 124\n`;
    writeFile(join(folder, 'vtell.cmd'), program, 0o755);
  });
  suiteTeardown(() => rmSync(folder, { recursive: true }));

  const offline = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };
  function run(script, input = '') {
    const [program, ...args] = inPowerShell(script, process.env.TEST_PWSH);
    return runProgram(program, args, { env: { ...systemEnvironment(folder, [folder]), ...offline }, input });
  }

  test("a hook's command runs the hook, and passes its input on", async () => {
    for (const name of ['a $b & c', "it's"]) {
      const paths = new Paths(join(folder, name), 'win32');
      writeFile(slashed(hookProgram(paths)), '#!/bin/sh\nexec cat\n', 0o755);
      assert.equal((await run(hookCommand(paths), '{"é":1}\n')).out, '{"é":1}\n');
    }
  });

  test('arguments and input arrive as they were typed (scenario 22)', async () => {
    const cases = [
      ['vtell', [], ''],
      ["vtell 'one'", ['one'], ''],
      [
        `vtell '"a phrase"' '' "two\`nlines & 100%PATH%" Иван`,
        ['"a phrase"', '', 'two\nlines & 100%PATH%', 'Иван'],
        '',
      ],
      ['vtell 007 1e3 0:5 -t 60 --last=5', ['007', '1e3', '0:5', '-t', '60', '--last=5'], ''],
      ['vtell a -- --flag -- b', ['a', '--', '--flag', '--', 'b'], ''],
      ['vtell 12e45678 hello, world', ['12e45678', 'hello, world'], ''],
      ["$all = 'a', 'b'; vtell @all", ['a', 'b'], ''],
      ['vtell @parent done', ['@parent', 'done'], ''],
      ['Set-Alias tell vtell; tell a', ['a'], ''],
      ["vtell a '--' b", ['a', '--', 'b'], ''],
      ["$list = 'a', 'b c'; vtell $list", ['a', 'b c'], ''],
      ["Write-Output -- '你好' | vtell x", ['x'], '你好\n'],
      ["$OutputEncoding = [Text.Encoding]::ASCII; 'é' | vtell", [], 'é\n'],
    ];
    const { out, err } = await run(cases.map(([line]) => line).join('\n'));
    assert.equal(err, '');
    assert.deepEqual(
      out.split('\n', cases.length).map((line) => JSON.parse(line)),
      cases.map(([, ...expected]) => expected),
    );
  });

  test('the exit code comes back, and the shell is left as it was', async () => {
    const { code, out } = await run('vtell a >$null; "[$env:VELA_ARGUMENTS] $LASTEXITCODE"; vtell >$null');
    assert.deepEqual([code, out], [124, '[] 124\n']);
    assert.deepEqual([(await run('Get-Item /missing')).code, (await run('"fine" # so')).code], [1, 0]);
  });

  test('the listing of processes is in UTC, without those that have no start', async () => {
    const rows = [
      [0, 0, '[datetime]::Now'],
      [4, 0, '$null'],
      [88, 4, "[datetime]'1970-01-01T09:00:00+09:00'"],
    ].map(
      ([pid, parent, start]) =>
        `[pscustomobject]@{ ProcessId = ${pid}; ParentProcessId = ${parent}; CreationDate = ${start} }`,
    );
    const { out } = await run(`function Get-CimInstance { ${rows.join('; ')} }; ${WINDOWS_LISTING}`);
    assert.deepEqual(parseListing(out), [{ pid: 88, parentPid: 4, terminal: null, started: '621355968000000000' }]);
  });

  test('the script that shows a toast parses', async () => {
    const path = writeFile(join(folder, 'toast.ps1'), noticeProgram('', 'win32')[1].at(-1));
    const parse = `[Management.Automation.Language.Parser]::ParseFile('${path}', [ref]$null, [ref]$problems)`;
    assert.equal((await run(`$problems = $null; $null = ${parse}; $problems.Count`)).out, '0\n');
  });
});
