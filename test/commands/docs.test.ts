import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { drivers } from '../../extension/agents';
import { commands } from '../../extension/commands';
import { helpOf } from '../../extension/commands/syntax';
import { toolListing } from '../../extension/commands/tools';
import { Settings } from '../../extension/protocol/settings';
import { APPROVED_TOOLS } from '../../extension/protocol/variables';
import { posixTest } from '../support/system';
import { root, useWorld } from '../support/world';

const read = (file) => readFileSync(join(root, file), 'utf8');

suite('the documentation', () => {
  const t = useWorld('all');

  posixTest("the protocol's example runs", async () => {
    const [, example] = /```sh\n([^]*?)```/.exec(read('docs/protocol.md'));
    const { code, out } = JSON.parse((await t.shell.run('sh', ['-c', example])).out);
    assert.deepEqual([code, JSON.parse(out).sessions.map(({ id }) => id)], [0, [t.shell.id]]);
  });

  posixTest('so does its Python example', async () => {
    const [, example] = /```python\n([^]*?)```/.exec(read('docs/protocol.md'));
    assert.deepEqual(await t.shell.run('python3', ['-c', example]), { code: 0, out: 'Test shell unknown\n', err: '' });
  });

  test('every link leads to a page and a heading that exist', () => {
    for (const page of ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)].filter((name) =>
      name.endsWith('.md'),
    ))
      for (const [, file, heading] of read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)) {
        const text = read(file ? join(dirname(page), file) : page);
        const headings = [...text.matchAll(/^#+ (.*)/gm)].map(([, title]) => title.toLowerCase().replaceAll(' ', '-'));
        assert.ok(!heading || headings.includes(heading), `${page}: ${file}#${heading}`);
      }
  });

  test('every command that the walkthrough and the welcome view link to exists', () => {
    const { commands, walkthroughs, viewsWelcome } = JSON.parse(read('package.json')).contributes;
    const linked = JSON.stringify([walkthroughs, viewsWelcome]).match(/(?<=ommand:)vela\.\w+(?![\w.])/g);
    assert.deepEqual(
      linked.filter((name) => !commands.some(({ command }) => command === name)),
      [],
    );
  });

  test('every option in a synopsis is in the real help', async () => {
    const synopses = [...read('docs/commands.md').matchAll(/^`(v[a-z]+) .*$/gm)];
    assert.equal(synopses.length, 9);
    for (const [line, name] of synopses) {
      const { out } = await t.shell.run(name, ['--help']);
      for (const [option] of line.matchAll(/--[a-z-]+/g)) assert.ok(out.includes(`${option} `), `${name} ${option}`);
    }
  });

  test('every command and every option of the real help is on the page of commands', () => {
    const page = read('docs/commands.md');
    const [sections, rows] = [page.split(/^## /m), page.split('\n')];
    const agents = drivers.map(({ name }) => `--${name}`);
    const missing = commands.flatMap((command) => {
      const [first, group, verb] = command.name.split(' ');
      const text = group
        ? rows.filter((row) => row.includes(`\`vela ${group}`) && row.includes(verb ?? '')).join()
        : sections.find((section) => section.startsWith(first.replace('-tree', '')));
      const options = helpOf(command).match(/(?<=^ {2}(-\w, )?)--[a-z-]+/gm);
      return [verb ?? group ?? first, ...options]
        .filter((word) => !['--help', '--json', ...agents].includes(word) && !text?.includes(word))
        .map((word) => `${command.name}: ${word}`);
    });
    assert.deepEqual(missing, []);
  });

  test('every setting and every MCP tool has its row', () => {
    const { properties } = JSON.parse(read('package.json')).contributes.configuration;
    const rows = read('docs/settings.md').split('\n');
    for (const [, group, name] of Object.keys(properties).map((key) => /^(.*)(\.\w+)$/.exec(key)))
      assert.ok(
        rows.some((row) => row.startsWith(`| \`${group}.`) && row.includes(`${name}\``)),
        group + name,
      );
    const tools = [...read('docs/mcp.md').matchAll(/^\| `(\w+)` .* (yes|no) +\|$/gm)];
    assert.deepEqual(
      tools.map(([, name, approved]) => [name, approved === 'yes']).sort(),
      toolListing()
        .map(({ name }) => [name, APPROVED_TOOLS.includes(String(name))])
        .sort(),
    );
  });

  test("the server's defaults are those that VS Code shows", () => {
    const { properties } = JSON.parse(read('package.json')).contributes.configuration;
    for (const [group, values] of Object.entries(Settings.parse({})))
      for (const [name, value] of Object.entries(values))
        assert.deepEqual(value, properties[`vela.${group}.${name}`].default);
  });
});
