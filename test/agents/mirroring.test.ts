import assert from 'node:assert/strict';
import { whileHeld } from '../support/system';
import { eventually, until } from '../support/until';
import { useWorld } from '../support/world';

const SHIFT_ENTER = '\x1b[13;2u';

for (const agent of ['claude', 'codex'])
  suite(`${agent} in a terminal with no editor`, () => {
    const t = useWorld();

    test('goes on through a lost terminal and three dead servers, as one process that terminals mirror (scenario 18)', async () => {
      const { world, shell } = t;
      const first = world.terminal(['new', '--agent', agent, '--name', 'Long', 'hold: turn']);
      await first.shows(whileHeld(agent, 'turn'));
      const { id, pid } = (await shell.json('vstat', ['Long'])).sessions[0];
      first.close();
      await first.exited();
      for (let round = 0; round < 3; round++) {
        const server = await world.serverPid();
        process.kill(server, 'SIGKILL');
        // No command runs meanwhile: the runner itself brings a server back.
        await until('another server', async () => (await world.serverPid()) !== server);
      }

      const [wide, narrow] = [
        world.terminal(['continue']),
        world.terminal(['continue', 'long'], { cols: 90, rows: 30 }),
      ];
      await Promise.all([wide.shows(whileHeld(agent, 'turn')), narrow.shows(whileHeld(agent, 'turn'))]);
      await shell.reaches(id, { pid, state: 'working' });
      world.model.release('turn');
      await shell.reaches(id, { pid, state: 'waiting' });
      await eventually(() => assert.equal(wide.text().trimEnd(), narrow.text().trimEnd()));
      assert.equal(world.model.requests.length, 1);

      // The terminal was told to report Shift+Enter, and the agent's queries never reached it.
      assert.match(wide.raw(), /\x1b\[>\d+u/);
      assert.doesNotMatch(wide.raw(), /\x1b(\[c|\[\?u|\[6n|\]1[01];\?|\]7501)/);
      narrow.type('one');
      await wide.shows(/[❯›]\sone/);
      wide.type(SHIFT_ENTER);
      await wide.say('two');
      await shell.answer(id, /Reply: one\ntwo/);

      wide.type('\x1c');
      assert.equal(await wide.exited(), 0);
      await wide.shows(`Return with: vela continue ${id.slice(0, 8)}`);
      await shell.reaches(id, { pid, live: true });
    });

    test('two who open a stopped session at once get one process', async () => {
      const { world, shell } = t;
      const { id } = await shell.spawn(agent, 'hello there');
      await shell.answer(id);
      await world.velaJson(['sessions', 'stop', id]);
      const opened = await Promise.all([1, 2, 3].map(() => world.velaJson(['continue', id])));
      assert.equal(new Set(opened.map(({ session }) => session.pid)).size, 1);
      await shell.reaches(id, { state: 'waiting', messages: 2 });
    });
  });
