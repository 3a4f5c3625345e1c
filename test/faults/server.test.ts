import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { post } from '../../extension/protocol/post';
import { Store } from '../../extension/store/store';
import { runProgram } from '../support/programs';
import { puppetSettings } from '../support/puppet';
import { isWindows, posixTest, slashed } from '../support/system';
import { eventually, until } from '../support/until';
import { killIfAlive, useWorld, velaScript } from '../support/world';

/** The same pauses on every run. */
const pauses = (seed) => (maxMs) => sleep((seed = (seed * 48271) % 2147483647) % maxMs);

suite('the server', () => {
  const t = useWorld();
  const serve = () => t.world.start('node', [velaScript, 'serve'], { stdio: 'ignore' }).pid;
  const begin = (name) =>
    t.world.call('shells.begin', { id: randomUUID(), name, origin: { cwd: t.world.home, env: {}, pid: process.pid } });
  const names = async () =>
    (await t.world.velaJson(['sessions', 'list'])).sessions
      .map(({ name }) => name)
      .filter((name) => name !== 'Test shell');

  async function holdersOfStore() {
    const { world } = t;
    // Windows names no file's holders. There the pipe's name, which only one can have, is what is relied on.
    if (isWindows) return [];
    if (process.platform !== 'linux')
      return (await runProgram('lsof', ['-t', world.paths.store], {})).out.split('\n').filter(Boolean);
    const holds = (pid) => {
      try {
        return readdirSync(`/proc/${pid}/fd`).some((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`) === world.paths.store);
      } catch {
        return false; // it ended as we looked
      }
    };
    // Twice, since a successor may open the store between the look at its predecessor and the look at it.
    const holders = (await world.processes()).filter(({ pid }) => holds(pid)).filter(({ pid }) => holds(pid));
    // A child of the owner, such as git, has the owner's descriptors from fork until exec.
    return holders.filter(({ parentPid }) => !holders.some(({ pid }) => pid === parentPid)).map(({ pid }) => pid);
  }

  test('killed 100 times under writes, it loses nothing acknowledged and never has two owners', async function () {
    this.timeout(600_000);
    const { world } = t;
    const pause = pauses(7);
    for (let standby = 0; standby < 3; standby++) serve();
    const acknowledged = [];
    let isOver = false;
    const write = async (writer) => {
      for (let count = 0; !isOver; count++) {
        acknowledged.push((await begin(`${writer}-${count}`)).session.name);
        await sleep(5);
      }
    };
    const watch = async () => {
      for (; !isOver; await sleep(5)) {
        const holders = await holdersOfStore();
        // So has such a child for a moment when the owner is killed under it, but a second owner would stay.
        if (holders.length > 1)
          assert.notDeepEqual(await sleep(50).then(holdersOfStore), holders, 'two have the store open');
      }
    };
    const owners = [];
    const kill = async () => {
      try {
        while (owners.length < 100) {
          const before = acknowledged.length;
          await until('a write', () => acknowledged.length > before + 2);
          await pause(20);
          owners.push(await world.call('server.info'));
          if (!isWindows) assert.equal((await holdersOfStore()).length, 1);
          process.kill(owners.at(-1).pid, 'SIGKILL');
          serve();
        }
      } finally {
        isOver = true;
      }
    };
    await Promise.all([write('a'), write('b'), write('c'), watch(), kill()]);

    assert.deepEqual((await names()).sort(), acknowledged.sort());
    if (!isWindows)
      assert.ok(owners.every(({ generation }, index) => index === 0 || generation > owners[index - 1].generation));
    for (const { pid } of await world.processes()) killIfAlive(pid);
    await eventually(async () => assert.deepEqual(await world.processes(), []));
    const store = await Store.open(world.paths.store, () => true);
    assert.equal(store.value('PRAGMA integrity_check'), 'ok');
    store.close();
  });

  test('killed during each of 25 spawns, it starts each agent exactly once', async () => {
    const { world, shell } = t;
    const starts = slashed(join(world.folder, 'starts'));
    const noteStart = `require('fs').appendFileSync('${starts}', '.');`;
    await world.configure({ agents: puppetSettings(world, noteStart), spawn: { maxLive: 25 } });
    const pause = pauses(11);
    for (let count = 0; count < 25; count++) {
      const server = await world.serverPid();
      const spawning = shell.spawn('claude', `task ${count}`);
      await pause(250);
      process.kill(server, 'SIGKILL');
      await shell.reaches((await spawning).id, { live: true, state: 'waiting' });
    }
    assert.equal((await names()).length, 25);
    const agents = (await world.processes()).map(({ pid }) => pid);
    const reported = (await shell.json('vstat')).sessions.filter(({ agent }) => agent).map(({ pid }) => pid);
    assert.deepEqual(reported.filter((pid) => agents.includes(pid)).length, 25);
    assert.equal(readFileSync(starts, 'utf8').length, 25);
    if (isWindows) return; // its pipes are in no folder
    await eventually(() =>
      assert.equal(readdirSync(world.paths.run).filter((name) => name.startsWith('r-')).length, 25),
    );
  });

  posixTest('a paused owner is waited for, never replaced', async () => {
    const owner = await t.world.serverPid();
    process.kill(owner, 'SIGSTOP');
    serve();
    const writing = begin('during the pause');
    await sleep(1500);
    assert.deepEqual((await holdersOfStore()).map(Number), [owner]);
    process.kill(owner, 'SIGCONT');
    await writing;
    assert.deepEqual([await t.world.serverPid(), await names()], [owner, ['during the pause']]);
  });

  posixTest('when its names are deleted, it writes no more and its successor has everything', async () => {
    const { world } = t;
    const owner = await world.serverPid();
    await begin('before');
    for (const name of readdirSync(world.paths.run)) rmSync(join(world.paths.run, name));
    assert.deepEqual(await names(), ['before']);
    await begin('after');
    await eventually(async () => assert.ok(!(await world.processes()).some(({ pid }) => pid === owner)));
    process.kill(await world.serverPid(), 'SIGKILL');
    assert.deepEqual((await names()).sort(), ['after', 'before']);
  });

  test('it steps down for an editor and for a newer version, and for nobody else', async () => {
    const { world } = t;
    const { version } = await world.call('server.info');
    const cases = [
      [version, 'headless', false],
      ['0.0.1', 'editor', false],
      [version, 'editor', true],
      ['99.0.0', 'headless', true],
    ] as const;
    for (const [candidate, host, yields] of cases) {
      const { pid } = (await world.velaJson(['doctor'])).server;
      const hangUp = new AbortController();
      const answers = [];
      await post(
        world.paths,
        world.paths.serverSocket,
        '/v1/follow',
        { version: candidate, host },
        (answer: any) => (answers.push(answer), answer.yielding || hangUp.abort()),
        { abort: hangUp.signal },
      );
      assert.deepEqual(
        [answers, (await world.velaJson(['doctor'])).server.pid !== pid],
        [[{ yielding: yields }], yields],
      );
    }
  });

  posixTest('it answers every request, also an unknown, unparsable or oversized one', async () => {
    const ask = async (route, input) => {
      const args = [
        '-s',
        '-w',
        '%{http_code}',
        '--unix-socket',
        t.world.paths.serverSocket,
        '--data-binary',
        '@-',
        `http://vela${route}`,
      ];
      return (await runProgram('curl', args, { input })).out;
    };
    assert.match(await ask('/v2/nothing', '{}'), /There is no POST \/v2\/nothing.*\n404$/);
    assert.match(await ask('/v1/call/constructor', '{}'), /404$/);
    assert.match(await ask('/v1/command', '{"id":'), /not JSON.*\n400$/);
    assert.match(await ask('/v1/call/sessions.peek', '{"session":1}'), /session must be of type string.*\n400$/);
    assert.match(await ask('/v1/quick', 'vstat'), /incomplete.*\n400$/);
    assert.match(await ask('/v1/command', Buffer.alloc(9_000_000)), /over \d+ bytes.*\n400$/);
  });
});
