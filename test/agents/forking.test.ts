import assert from 'node:assert/strict';
import { posixTest } from '../support/system';
import { eventually, until } from '../support/until';
import { useWorld } from '../support/world';

for (const agent of ['claude', 'codex'])
  suite(`the history of ${agent}`, () => {
    const t = useWorld();
    const texts = async (id) => (await t.shell.json('vrefer', [id])).messages.map(({ text }) => text);
    const agents = async () =>
      (await t.world.velaJson(['sessions', 'list'])).sessions.filter((session) => session.agent);

    test('a fork copies its prefix and goes its own way, listed once', async () => {
      const { world, shell } = t;
      await world.velaJson(['import']);
      const original = await shell.spawn(agent, 'the beginning');
      await shell.answer(original.id);
      const { session: fork } = await world.velaJson(['sessions', 'fork', original.id]);
      assert.deepEqual(
        [fork.name, await texts(fork.id)],
        ['the beginning (fork)', ['the beginning', 'Reply: the beginning']],
      );

      const terminal = world.terminal(['sessions', 'switch', fork.id]);
      await terminal.shows('Reply: the beginning');
      await shell.reaches(fork.id, { state: 'waiting' });
      await terminal.say('only in the fork');
      await eventually(async () =>
        assert.deepEqual(await texts(fork.id), [
          'the beginning',
          'Reply: the beginning',
          'only in the fork',
          'Reply: only in the fork',
        ]),
      );
      assert.equal((await texts(original.id)).length, 2);
      assert.deepEqual((await agents()).map(({ id }) => id).sort(), [original.id, fork.id].sort());
    });

    (agent === 'codex' ? posixTest : test)(
      'a conversation that runs outside Vela is followed and can be forked, and is resumed only once it has ended',
      async () => {
        const { world, shell } = t;
        await world.velaJson(['import']);
        const outside = world.program(agent, [...(agent === 'codex' ? ['--no-daemon'] : []), 'begun outside']);
        await outside.shows('Reply: begun outside');
        const { id } = await until('it to be found', async () =>
          (await agents()).find(({ messages }) => messages === 2),
        );
        assert.match((await world.vela(['continue', id])).err, /is running outside Vela/);
        await world.velaJson(['sessions', 'fork', id, '--name', 'Forked']);
        await shell.reaches((await agents()).find(({ name }) => name === 'Forked').id, { state: 'waiting' });

        await outside.say('/exit');
        await outside.exited();
        await world.terminal(['continue', id]).shows('Reply: begun outside');
        await shell.reaches(id, { live: true, state: 'waiting' });
      },
    );
  });
