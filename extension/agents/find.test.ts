import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder, writeFile } from '../../test/support/files';
import { isWindows, nodeName } from '../../test/support/system';
import { drivers } from '.';
import { findAgent } from './find';

suite('an agent behind a batch file', () => {
  let folder;
  setup(() => void (folder = scratchFolder()));
  teardown(() => rmSync(folder, { recursive: true }));
  const file = (name, text = '') => writeFile(join(folder, name), text, 0o755);
  const find = (shim) => findAgent(drivers[0], shim, { PATH: join(folder, 'path') });
  // The last line of what npm 11 and pnpm write.
  const npm = (target) => file('npm/agent.cmd', `endLocal & "%_prog%"  "%dp0%\\${target}" %*\r\n`);
  const pnpm = (target) => file('pnpm/agent.cmd', `  node  "%~dp0\\${target}" %*\r\n`);

  test('is run by the interpreter that its first line names, which is looked for beside the shim first', async () => {
    const [node, bun] = [file(`path/${nodeName}`), file(isWindows ? 'npm/bun.exe' : 'npm/bun')];
    file(isWindows ? 'path/bun.exe' : 'path/bun');
    const lower = (words) => words.map((word) => word.replace(/\.EXE$/, '.exe'));
    const forBun = file('npm/modules/omp.js', '#!/usr/bin/env bun\r\n');
    assert.deepEqual(lower(await find(npm('modules\\omp.js'))), [bun, forBun]);
    const forNode = file('store/pi.js', '#!/usr/bin/env node\n');
    assert.deepEqual(lower(await find(pnpm('..\\store\\pi.js'))), [node, forNode]);
    assert.deepEqual(await find(npm('claude.exe')), [join(folder, 'npm', 'claude.exe')]);
    file('npm/other.js', '#!/usr/bin/env deno\n');
    await assert.rejects(find(npm('other.js')), /runs on deno, which was not found/);
  });

  test('is refused if cmd.exe would have to read the task', async () => {
    for (const shim of [file('own.cmd', '@claude %*'), file('own.bat', '@claude %*'), npm('inner.cmd')])
      await assert.rejects(find(shim), /is a batch file, which cannot be given a task as text/);
  });
});
