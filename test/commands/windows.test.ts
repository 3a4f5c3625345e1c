import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeFile } from '../support/files';
import { runProgram } from '../support/programs';
import { windowsTest } from '../support/system';
import { connectWindow } from '../support/window';
import { useWorld } from '../support/world';

suite('commands that need a window', () => {
  const t = useWorld();

  test('vopen says so when there is none', async () => {
    const { code, err } = await t.shell.run('vopen', [writeFile(join(t.world.project, 'a.md'), '')]);
    assert.deepEqual(
      [code, err],
      [1, 'vopen: No VS Code window is connected. Open one with "vela", then try again.\n'],
    );
  });

  windowsTest("a terminal's first command waits for the window to name the terminal", async () => {
    const { world } = t;
    const window = await connectWindow(world);
    const env = { ...world.env, VELA_TERMINAL: '1' };
    const running = runProgram(join(world.paths.bin, 'vstat'), [], { cwd: world.project, env });
    await sleep(2000);
    await window.update({ terminals: [{ pid: process.pid, name: 'A task' }] });
    assert.match((await running).out, /A task \(you\)/);
  });

  test("vopen reads each argument, and opens it in the caller's window", async () => {
    const { world, shell } = t;
    const file = (name) => writeFile(join(world.project, name), '');
    const [other, own] = [
      await connectWindow(world, { focused: true }),
      await connectWindow(world, { folders: [world.project] }),
    ];
    const expected = {
      'a b.ts:12:3': { kind: 'file', path: file('a b.ts'), line: 12, column: 3 },
      'Makefile:7:': { kind: 'file', path: file('Makefile'), line: 7 },
      'log:12': { kind: 'file', path: file('log:12') },
      'HTTP://localhost:3000': { kind: 'url', url: 'http://localhost:3000/' },
    };
    const running = shell.run('vopen', ['javascript:alert(1)', '.', 'gone.ts:4', ...Object.keys(expected), '--json']);
    for (const target of Object.values(expected)) assert.deepEqual(await own.answerNext(), { kind: 'open', target });
    const { code, out, err } = await running;
    assert.deepEqual([code, JSON.parse(out).opened, other.requests()], [1, Object.values(expected), []]);
    assert.match(err, /javascript: addresses are not opened.*\n.*it is a folder.*\n.*there is no file .*gone\.ts\./);
  });
});
