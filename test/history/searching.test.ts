import assert from 'node:assert/strict';
import { join } from 'node:path';
import { posixTest } from '../support/system';
import { claudeTranscript } from '../support/transcripts';
import { useWorld } from '../support/world';

const DAY_MS = 24 * 60 * 60 * 1000;
const SECRET = `ghp_${'a1B2'.repeat(9)}`;

suite('vsearch and vrefer', () => {
  const t = useWorld('all');
  const search = async (...args) => (await t.shell.json('vsearch', args)).results.map(({ session }) => session.name);
  const indexes = async (...args) =>
    (await t.shell.json('vrefer', ['Long talk', ...args])).messages.map(({ index }) => index);

  suiteSetup(async () => {
    const { world } = t;
    const write = (daysAgo, cwd = world.project) =>
      claudeTranscript(world.home, cwd, { time: Date.now() - daysAgo * DAY_MS });
    write(0).add('Tool only', { run: 'cat log', output: 'otter '.repeat(50) });
    write(300).add('Old talk', { answer: 'An otter, once.' });
    write(1).add('New talk', { answer: 'An otter, too.' });
    write(2, join(world.home, 'other')).add('Other project', { answer: 'otter' });
    write(3).add('Archived talk', { answer: 'otter' });
    write(4).add('Spread out', 'about postgres', { answer: 'with a retry loop' });
    write(5).add('Spread, with docker', 'about postgres', { answer: 'a retry' });
    write(6).add(
      'Long talk',
      ...Array.from({ length: 19 }, (_, index) => ({
        answer: index === 9 ? 'the needle is here' : `filler ${index + 1}`,
      })),
    );
    write(7).add(`Secrets ${SECRET}`, {
      run: `curl -H "token: ${SECRET}"\nsecond line`,
      output: `\x1b[31mdenied\x1b]0;title\x07 for ${SECRET}\x9b`,
    });
    await world.velaJson(['import', '--all']);
    await world.velaJson(['sessions', 'archive', 'Archived talk']);
  });

  test('what was said ranks above tool output, and the recent above the old', async () => {
    assert.deepEqual(await search('otter'), ['New talk', 'Other project', 'Old talk', 'Tool only']);
  });

  test('--project, --all, --archived, --session and --limit narrow or widen it', async () => {
    assert.deepEqual(await search('otter', '--project'), ['New talk', 'Old talk', 'Tool only']);
    assert.deepEqual(await search('--all', 'otter', '--limit', '3'), ['New talk', 'Other project', 'Archived talk']);
    assert.deepEqual(await search('otter', '--archived'), ['Archived talk']);
    assert.deepEqual(await search('otter', '--session', 'old talk'), ['Old talk']);
    assert.match((await t.shell.run('vsearch', ['otter', '--limit', '1'])).out, /3 more sessions matched/);
  });

  test('with no message that has every word it falls back to sessions and says so; NOT and phrases still hold', async () => {
    const { out } = await t.shell.run('vsearch', ['postgres', 'retry', 'NOT', 'docker']);
    assert.match(
      out,
      /^No one message has all the words.*\n\nSpread out .*2 matches\n {2}\[1\] user: about postgres\n {2}\[2\] assistant: with a retry loop\n {2}vrefer \w{8} --range 0:7\n$/,
    );
    assert.deepEqual(await search('postgres "retry loop"'), ['Spread out']);
    assert.deepEqual(await t.shell.run('vsearch', ['"postgres retry"']), { code: 0, out: 'no matches\n', err: '' });
    assert.match((await t.shell.run('vsearch', ['=>'])).out, /^no matches\n\nOnly letters and digits/);
  });

  test('--context shows both ends and three messages on each side of the best match', async () => {
    const { out } = await t.shell.run('vsearch', ['--context', 'needle']);
    assert.deepEqual(
      out
        .match(/^(>>> | {4})(\[\d+\]|…)/gm)
        .map((line) => line.trim())
        .join(' '),
      '[0] [1] … [7] [8] [9] >>> [10] [11] [12] [13] … [18] [19]',
    );
  });

  posixTest("the caller's own searches are no hits", async () => {
    const { world, shell } = t;
    const own = claudeTranscript(world.home, world.project).add('Searcher', {
      run: 'cd x && vsearch needle',
      output: 'the needle is here',
    });
    await world.velaJson(['import']);
    const asAgent = await shell.run('vsearch', ['needle', '--json'], { env: { CLAUDE_CODE_SESSION_ID: own.id } });
    assert.deepEqual(
      JSON.parse(asAgent.out).results.map(({ session }) => session.name),
      ['Long talk'],
    );
    assert.deepEqual(await search('needle'), ['Long talk', 'Searcher']);
  });

  test('vrefer numbers from 0, and A:B includes A and not B', async () => {
    assert.deepEqual(await indexes('--last', '2'), [18, 19]);
    assert.deepEqual(await indexes('--range', '3:5'), [3, 4]);
    assert.deepEqual(await indexes('--range', ':2'), [0, 1]);
    assert.deepEqual(await indexes('--range', '18:'), [18, 19]);
    assert.deepEqual(await indexes('--range', ':10', '--last', '1'), [9]);
    assert.match(
      (await t.shell.run('vrefer', ['Long talk', '--range', '40:50'])).out,
      /that range holds none of its 20 messages/,
    );
  });

  test('a tool call is one line until --tools, and no output holds a credential or an escape', async () => {
    const { run } = t.shell;
    assert.match(
      (await run('vrefer', ['Secrets'])).out,
      /\n\[1\] tool Bash: curl -H "token: \[masked\]" second line\n$/,
    );
    assert.match((await run('vrefer', ['Secrets', '--tools'])).out, /result:\n {4}denied for \[masked\]\n$/);
    const calls: [string, string[]][] = [
      ['vrefer', ['Secrets', '--tools']],
      ['vrefer', ['--list']],
      ['vsearch', ['denied', '--context']],
      ['vsearch', [SECRET]],
      ['vela', ['sessions', 'export', 'Secrets', '--tools']],
    ];
    for (const [name, args] of calls)
      for (const form of [[], ['--json']]) {
        const { out } = await run(name, [...args, ...form]);
        assert.match(out, /\[masked\\?\]/);
        assert.doesNotMatch(out, /a1B2|[\x1b\x07\x9b]|u001b/);
      }
  });
});
