import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scriptReviews } from '../support/knowledge';
import { claudeTranscript } from '../support/transcripts';
import { until } from '../support/until';
import { World, type Shell } from '../support/world';

const QUEUE = {
  title: 'The queue is SQLite',
  body: 'Redis lost jobs in the zorilla outage.',
  tags: ['queue'],
  messages: [1, 99],
};
const DEPLOY = { title: 'Deploy on weekdays', body: 'Since the numbat incident.', tags: [], messages: [0] };

suite('memories and their review', () => {
  let world: World, shell: Shell, reviews, source;
  const review = (...args) => world.vela(['kb', 'review', source.id, ...args]);
  const begin = async () => JSON.parse((await review('--json')).out).review;
  const search = async (query) => (await shell.json('vkb', ['memories', query])).results;
  const everything = async () =>
    Promise.all((await search('NOT nothing')).map(({ id }) => shell.json('vkb', ['memory', id])));

  suiteSetup(async () => {
    world = await World.create();
    reviews = await scriptReviews(world);
    shell = await world.shell();
    await world.configure();
    claudeTranscript(world.home, world.project).add(
      'Pick a wombat queue, with ghp_abcdefghijklmnopqrstuvwxyz0123456789',
      {
        answer: 'SQLite, since Redis lost jobs.',
      },
    );
    await world.velaJson(['import']);
    source = (await world.velaJson(['sessions', 'list'])).sessions.find(({ agent }) => agent);
  });
  suiteTeardown(() => world.close());

  test('are written, revised, found and deleted by hand', async () => {
    const input = '\ufeff---\r\ntags: [ops, "no"]\r\n---\r\n# Use *the* VPN\r\n\r\nFor deployToStaging.\r\n';
    const { memory } = await world.velaJson(['kb', 'remember'], { input });
    assert.deepEqual(
      [memory.title, memory.body, memory.tags, memory.project],
      ['Use *the* VPN', 'For deployToStaging.', ['ops', 'no'], world.project],
    );
    const revise = async (text) =>
      (await world.velaJson(['kb', 'remember', '--id', memory.id], { input: text })).memory;
    assert.deepEqual(await revise(memory.markdown), memory);
    assert.equal((await search('staging vpn'))[0].id, memory.id);
    assert.equal((await revise('Use the proxy')).revisions.length, 2);
    assert.deepEqual(await search('vpn'), []);
    assert.match(
      (await world.vela(['kb', 'remember', '--id', memory.id], { input: '---\ntags: [\n---\nx' })).err,
      /not valid YAML/,
    );
    await world.velaJson(['kb', 'forget', memory.id]);
    assert.deepEqual(await everything(), []);
  });

  test('a real agent with no tools draws entries, which are found with their source', async () => {
    reviews.propose(QUEUE, DEPLOY);
    const { review: done } = JSON.parse((await review('--wait', '--json')).out);
    assert.deepEqual([done.state, done.outcome], ['done', '2 new memories']);
    const [asked] = reviews.asked;
    assert.deepEqual(asked.tools ?? [], []);
    assert.match(JSON.stringify(asked), /Redis lost jobs/);
    assert.doesNotMatch(JSON.stringify(asked), /ghp_abc/);
    const [hit] = await search('redis');
    assert.deepEqual([hit.title, hit.source], [QUEUE.title, { id: source.id, name: source.name, messages: [1] }]);
    assert.match(
      (await shell.run('vkb', ['memories', 'redis'])).out,
      new RegExp(`vrefer ${source.id.slice(0, 8)} --range 1:2`),
    );
    const { kind, live, resumable } = await shell.status(done.id);
    assert.deepEqual({ kind, live, resumable }, { kind: 'dreaming', live: false, resumable: false });
  });

  test('invalid output and a failure change nothing', async () => {
    const before = await everything();
    const halfValid = `say: ${JSON.stringify({ memories: [{ ...QUEUE, body: 'Changed' }, { title: 'No body' }] })}`;
    for (const [line, problem] of [
      ['say: I could not find any.', /not the JSON that was asked for/],
      [halfValid, /memories\.1\.body is missing/],
      ['fail: now', /Claude Code failed/],
    ]) {
      reviews.line = line;
      const { code, err } = await review('--wait');
      assert.match(err, problem as RegExp);
      assert.equal(code, 1);
    }
    assert.deepEqual(await everything(), before);
  });

  test('a cancelled review ends its agent, and changes nothing', async () => {
    const before = await everything();
    const processes = (await world.processes()).length;
    reviews.line = 'hold: cancelled';
    const { id } = await begin();
    await until('the agent to be at work', () => world.model.isHolding('cancelled'));
    await shell.reaches(id, { state: 'working', live: true });
    assert.equal((await begin()).id, id);
    await world.velaJson(['sessions', 'stop', id]);
    await until('its agent to end', async () => (await world.processes()).length <= processes);
    assert.equal((await world.call('reviews.read', { session: id })).state, 'cancelled');
    assert.deepEqual(await everything(), before);
  });

  test("a second review, by Codex, corrects its own entry and only suggests for the user's", async () => {
    const [[queue], [deploy]] = [await search('redis'), await search('numbat')];
    await world.velaJson(['kb', 'remember', '--id', queue.id, 'Queue: SQLite\nMy own words.']);
    reviews.propose(
      { ...QUEUE, body: 'Overwritten by zorilla.' },
      { ...DEPLOY, id: deploy.id, title: 'Deploy Monday to Thursday' },
    );
    assert.match((await review('--wait', '--agent', 'codex')).out, /1 updated, 1 kept as you edited/);
    const summary = async ({ id }) => {
      const { title, body, revisions } = await shell.json('vkb', ['memory', id]);
      return [title, body, ...revisions.map(({ by }) => by)];
    };
    assert.deepEqual(await summary(queue), ['Queue: SQLite', 'My own words.', 'review', 'user', 'suggestion']);
    assert.deepEqual(await summary(deploy), ['Deploy Monday to Thursday', DEPLOY.body, 'review', 'review']);
  });

  test('a review that the server died in is taken up, and saves once', async () => {
    reviews.line = 'hold: killed';
    const waiting = review('--wait');
    await until('the agent to be at work', () => world.model.isHolding('killed'));
    reviews.propose({ title: 'Bilby', body: 'After the kill.' });
    process.kill(await world.serverPid(), 'SIGKILL');
    assert.match((await waiting).out, /1 new memory/);
    world.model.release('killed');
    assert.equal((await search('bilby')).length, 1);
  });

  test("erasing the session takes what agents drew from it out of the store's files, and keeps the user's words", async () => {
    await world.velaJson(['sessions', 'delete', source.id]);
    await world.velaJson(['sessions', 'erase', source.id]);
    const left = (await everything()).map((memory) => [memory.body, memory.source, memory.revisions.length]);
    assert.deepEqual(left, [['My own words.', null, 1]]);
    const files = readdirSync(world.paths.home).filter((name) => name.startsWith('store.db'));
    const stored = files.map((name) => readFileSync(join(world.paths.home, name), 'latin1')).join();
    assert.deepEqual(stored.match(/wombat|zorilla|numbat|bilby/gi), null);
    assert.match(stored, /My own words/);
  });
});
