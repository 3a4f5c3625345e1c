import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile } from '../support/files';
import { isWindows } from '../support/system';
import { eventually } from '../support/until';
import { useWorld } from '../support/world';

const RELEASE = `---
title: Release checklist
tags: [ops, "#release/major"]
aliases: Shipping
---
# Steps

Ask [[People/Zoë|her]] first, see [[Plan#Dates]] and [the log](../Work%20log.md). #urgent #42 [[Nowhere]]

## Afterwards

\`#code [[Code]]\` \\#escaped https://example.invalid/#fragment

\`\`\`
# not a heading #nor-a-tag [[Fenced]]
\`\`\`
`;

suite('notes', () => {
  const t = useWorld('all');
  let vault;
  const note = (path, id = 'my-notes') => t.shell.json('vkb', ['note', id, path]);
  const found = async (query) => (await t.shell.json('vkb', ['notes', query])).results.map(({ path }) => path);
  const finds = (query, paths) => eventually(async () => assert.deepEqual(await found(query), paths));
  const write = (path, text) => writeFile(join(vault, path), text);
  const times = () =>
    readdirSync(vault, { recursive: true }).map((path) => `${path} ${statSync(join(vault, path)).ctimeMs}`);

  suiteSetup(() => {
    vault = join(t.world.home, 'My Notes');
    write('Projects/Release.md', RELEASE);
    write('Projects/Plan.md', 'The near plan, for [[release]]. Call parseConfigFile.');
    write('Plan.md', 'The far plan. Ёлка и 数据库迁移.');
    write('People/Zoë.md'.normalize('NFD'), '---\nowns: "[[Projects/Release]]"\n---\nA colleague.');
    write('Work log.md', 'See [[Plan]]. \x1b]0;title\x07The key is ghp_abcdefghijklmnopqrstuvwxyz0123456789.');
    write('.obsidian/hidden.md', 'plan');
  });

  test('a vault is indexed without being changed, and a note has its outline, tags, links and backlinks', async () => {
    const before = times();
    const added = await t.world.velaJson(['kb', 'add-vault', vault]);
    assert.deepEqual([added.vault.id, added.vault.notes], ['my-notes', 5]);
    const { title, tags, aliases, outline, links, backlinks, notices } = await note('Projects/Release.md');
    const zoe = 'People/Zoë.md'.normalize('NFD');
    assert.deepEqual(
      { title, tags, aliases, outline, links: links.map(({ path }) => path), backlinks, notices },
      {
        ...{ title: 'Release checklist', tags: ['ops', 'release/major', 'urgent'], aliases: ['Shipping'], notices: [] },
        outline: [
          { level: 1, text: 'Steps', line: 6 },
          { level: 2, text: 'Afterwards', line: 10 },
        ],
        links: ['Work log.md', zoe, 'Projects/Plan.md', null],
        backlinks: [zoe, 'Projects/Plan.md'],
      },
    );
    assert.deepEqual((await note('plan')).backlinks, ['Work log.md']);
    assert.match((await t.shell.run('vkb', ['note', 'my-notes', 'Work log'])).out, /\]\. The key is \S*masked/);
    assert.deepEqual(times(), before);
  });

  test('search has the query language of vsearch', async () => {
    assert.deepEqual(await found('елка 迁移'), ['Plan.md']);
    assert.deepEqual(await found('config'), ['Projects/Plan.md']);
    assert.deepEqual(await found('shipp* urgent'), ['Projects/Release.md']);
    assert.deepEqual(await found('("far plan" OR "near plan") NOT call'), ['Plan.md']);
    assert.deepEqual(await found('NOT plan'), ['People/Zoë.md'.normalize('NFD')]);
    assert.deepEqual(await found('"foo.bar( AND'), []);
  });

  test('CRLF, trailing spaces, a byte order mark and UTF-16 change nothing; bad front matter and bad bytes are named', async () => {
    const windows = `\ufeff${RELEASE.replaceAll('\n', '\r\n')}`;
    const read = async (name, content) => {
      write(`Projects/${name}.md`, content);
      const result = await note(`Projects/${name}.md`);
      rmSync(join(vault, `Projects/${name}.md`));
      return { ...result, path: '', notices: result.notices.filter((each) => !/being indexed/.test(each)) };
    };
    const clean = await read('clean', RELEASE);
    assert.deepEqual(await read('Выпуск 发布', windows), clean);
    assert.deepEqual(await read('wide', Buffer.from(windows, 'utf16le')), clean);
    assert.deepEqual(await read('spaced', RELEASE.replaceAll('---\n', '---  \n')), clean);
    const broken = await read('broken', '---\ntags: [a\n---\nStill here');
    assert.match(`${broken.notices} ${broken.text}`, /not valid YAML[^]*Still here/);
    assert.match((await read('latin', Buffer.from('café', 'latin1'))).notices[0], /not UTF-8/);
  });

  test('neither dots nor links lead out of the vault', async () => {
    const secret = writeFile(join(t.world.home, 'My Notes too', 'secret.md'), 'wombat');
    symlinkSync(secret, join(vault, 'leak.md'));
    symlinkSync(join(secret, '..'), join(vault, 'out'));
    symlinkSync('Plan.md', join(vault, 'inside.md'));
    if (!isWindows) execFileSync('mkfifo', [join(vault, 'pipe.md')]);
    for (const path of [
      '../My Notes too/secret.md',
      'Projects/../../My Notes too/secret',
      secret,
      'leak.md',
      'leak',
      'out/secret.md',
    ]) {
      const { code, out, err } = await t.shell.run('vkb', ['note', 'my-notes', path]);
      assert.deepEqual([code, out, /leads out of the vault/.test(err)], [1, '', true], path);
    }
    assert.match((await t.shell.run('vkb', ['note', 'my-notes', 'pipe.md'])).err, /cannot be read/);
    assert.match((await t.shell.run('vkb', ['note', 'my-notes', '.obsidian/hidden.md'])).err, /has no note/);
    assert.equal((await note('inside.md')).path, 'Plan.md');
    assert.deepEqual(await found('wombat'), []);
  });

  test('the index follows edits, moves and deletions, also those made while no server ran', async () => {
    write('New/Deep/Idea.md', 'quokka');
    await finds('quokka', ['New/Deep/Idea.md']);
    renameSync(join(vault, 'New'), join(vault, 'Old'));
    await finds('quokka', ['Old/Deep/Idea.md']);
    write('Old/Deep/Idea.md', 'numbat');
    await finds('numbat NOT quokka', ['Old/Deep/Idea.md']);
    process.kill(await t.world.serverPid(), 'SIGKILL');
    renameSync(join(vault, 'Old/Deep/Idea.md'), join(vault, 'Moved.md'));
    await finds('numbat', ['Moved.md']);
    await eventually(async () => assert.equal((await t.shell.json('vkb', ['status'])).vaults[0].notes, 6));
  });

  test('vaults come and go with the setting, and with remove-vault', async () => {
    mkdirSync(join(t.world.home, 'b'));
    writeFile(join(t.world.home, 'b', 'my notes', 'Other.md'), 'bilby');
    await t.world.configure({ knowledge: { vaults: ['~/b/my notes', '~/absent'] } });
    assert.equal((await note('Other', 'my-notes-2')).text, 'bilby');
    assert.match((await t.shell.run('vkb', ['notes', 'bilby'])).out, /my-notes-2 Other\.md[^]*absent is not there/);
    assert.match((await t.world.vela(['kb', 'remove-vault', 'my-notes-2'])).err, /vela\.knowledge\.vaults/);
    await t.world.configure();
    await t.world.velaJson(['kb', 'remove-vault', vault]);
    assert.deepEqual(await t.shell.json('vkb', ['notes', 'bilby OR plan']), { total: 0, results: [], notices: [] });
  });
});
