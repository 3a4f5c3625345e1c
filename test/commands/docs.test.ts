import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Settings } from '../../extension/protocol/settings';
import { root, useWorld } from '../support/world';

const read = (file) => readFileSync(join(root, file), 'utf8');

suite('the documentation', () => {
  const t = useWorld('all');

  test("the protocol's example runs", async () => {
    const [, example] = /```sh\n([^]*?)```/.exec(read('docs/protocol.md'));
    const { code, out } = JSON.parse((await t.shell.run('sh', ['-c', example])).out);
    assert.deepEqual([code, JSON.parse(out).sessions.map(({ id }) => id)], [0, [t.shell.id]]);
  });

  test('every option in a synopsis is in the real help', async () => {
    const synopses = [...read('docs/commands.md').matchAll(/^`(v[a-z]+) .*$/gm)];
    assert.equal(synopses.length, 6);
    for (const [line, name] of synopses) {
      const { out } = await t.shell.run(name, ['--help']);
      for (const [option] of line.matchAll(/--[a-z-]+/g)) assert.ok(out.includes(`${option} `), `${name} ${option}`);
    }
  });

  test("the server's defaults are those that VS Code shows", () => {
    const { properties } = JSON.parse(read('package.json')).contributes.configuration;
    for (const [group, values] of Object.entries(Settings.parse({})))
      for (const [name, value] of Object.entries(values))
        assert.deepEqual(value, properties[`vela.${group}.${name}`].default);
  });
});
