import assert from 'node:assert/strict';
import { startEditor } from '../support/editor';
import { eventually } from '../support/until';
import { World } from '../support/world';

suite('on any system, in VS Code', () => {
  let world: World;
  setup(async () => (world = await World.create()));
  teardown(() => world.close());

  test('Claude Code answers in a tab, keeps its pid through a reload, and is found from a terminal', async () => {
    const window = await (await startEditor(world)).openWindow();
    await window.command('Vela: New Claude Code Session');
    const status = async () => (await world.velaJson(['sessions', 'list'])).sessions.find(({ agent }) => agent);
    await eventually(async () => assert.equal((await status()).state, 'waiting'));
    await window.terminal().say('wombat');
    await window.terminal().shows('Reply: wombat');
    const { pid } = await status();

    await window.reload();
    await window.terminal().shows('Reply: wombat');
    assert.equal((await status()).pid, pid);

    await window.command('Terminal: Create New Terminal');
    await window.terminal('panel').shows(/[$>]/);
    await window.terminal('panel').say('vsearch wombat');
    await window.terminal('panel').shows('vrefer');
  });
});
