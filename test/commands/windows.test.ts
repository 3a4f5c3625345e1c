import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { post } from '../../extension/protocol/post';
import { puppetSettings } from '../support/puppet';
import { until } from '../support/until';
import { connectWindow } from '../support/window';
import { useWorld, writeFile } from '../support/world';

suite('commands that need a window', () => {
  const t = useWorld();

  test('vopen says so when there is none', async () => {
    const { code, err } = await t.shell.run('vopen', [writeFile(join(t.world.project, 'a.md'), '')]);
    assert.deepEqual(
      [code, err],
      [1, 'vopen: No VS Code window is connected. Open one with "vela", then try again.\n'],
    );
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

  test('an unanswered vspawn exits 124, its question stays, and a retry gets the one session that it starts', async () => {
    const { world, shell } = t;
    await world.configure({ agents: puppetSettings(world) });
    const window = await connectWindow(world);
    const frames = [];
    const request = {
      id: randomUUID(),
      command: 'vspawn',
      args: ['a task'],
      cwd: world.project,
      env: shell.env,
      startedAt: Date.now() - 60_000,
    };
    await post(world.paths.serverSocket, '/v1/command', request, (frame) => frames.push(frame));
    assert.deepEqual([frames[0].code, /question stays open/.test(frames[0].err)], [124, true]);

    await window.answerNext();
    const started = await until('the session', async () =>
      (await shell.json('vstat')).sessions.find(({ agent }) => agent),
    );
    assert.equal((await shell.json('vspawn', ['a task'])).session.id, started.id);
    assert.equal(window.requests().length, 1);
  });

  test('a question comes back after a reload', async () => {
    const { world, shell } = t;
    await world.configure({ agents: puppetSettings(world) });
    const before = await connectWindow(world);
    const spawning = shell.json('vspawn', ['a task']);
    await until('the question', () => before.requests().length > 0);
    process.kill(await world.serverPid(), 'SIGKILL');
    await shell.json('vstat');
    assert.match(
      (await (await connectWindow(world)).answerNext()).question,
      /“Test shell” wants to start Claude Code in .*“a task”/,
    );
    assert.equal((await spawning).session.name, 'a task');
  });
});
