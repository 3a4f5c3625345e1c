import assert from 'node:assert/strict';
import { appendFileSync, chmodSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { useCopies } from '../support/copies';
import { root, useWorld } from '../support/world';

// TEST_SAMPLES names a folder with `recorded` and `public` samples, which are then checked beside our own fixtures.
const samples = process.env.TEST_SAMPLES && resolve(process.env.TEST_SAMPLES);
const sets = [join(root, 'test', 'fixtures'), ...(samples ? [join(samples, 'recorded')] : [])];
const AGENTS = ['claude', 'codex', 'opencode', 'pi', 'omp', 'copilot', 'grok'];

function expectedOf(folder, agent) {
  const expected = JSON.parse(readFileSync(join(folder, agent, 'expected.json'), 'utf8'));
  const idIn = (file) => basename(file, '.jsonl').replace(/^rollout-.{19}-/, '');
  const conversations =
    expected.conversations ??
    Object.entries<any>(expected).map(([file, rest]) => ({ id: idIn(file), file: `.${agent}/${file}`, ...rest }));
  return conversations.map((each) => ({
    ...each,
    said: [...(each.inherited ?? []), ...each.messages].map(({ role, text }) => `${role}: ${text}`),
  }));
}

function copyInto(home, folder) {
  cpSync(folder, home, { recursive: true });
  // The samples may be read-only.
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) chmodSync(join(home, name), 0o700);
}

const saidIn = ({ messages }) =>
  messages.filter(({ role }) => role !== 'tool').map(({ role, text }) => `${role}: ${text}`);

for (const folder of sets) {
  suite(`the transcripts in ${basename(folder)}`, () => {
    const t = useWorld('all');
    let imported, sessions;
    const sessionOf = (id) => sessions.find(({ conversationId }) => conversationId === id);
    suiteSetup(async () => {
      for (const agent of AGENTS) copyInto(t.world.home, join(folder, agent));
      imported = await t.world.velaJson(['import', '--all']);
      sessions = (await t.world.velaJson(['sessions', 'list'])).sessions;
    });

    for (const agent of AGENTS)
      test(`of ${agent} read as expected, with their titles, tokens and tool results`, async () => {
        const conversations = expectedOf(folder, agent);
        assert.equal(imported.agents[agent], conversations.length);
        const calls = [];
        for (const { id, title, said, about } of conversations) {
          const session = sessionOf(id);
          const reading = await t.shell.json('vrefer', [session.id, '--tools']);
          assert.deepEqual(saidIn(reading), said);
          assert.deepEqual(
            [session.agent, session.cwd, session.name, session.tokens > 0],
            [agent, '/home/dev/project', title ?? session.name, true],
          );
          assert.equal(session.parentId !== null, /^subagent($| of)|side chat/.test(about ?? ''));
          calls.push(...reading.messages.filter(({ role }) => role === 'tool'));
        }
        assert.ok(
          calls.some(({ input, result }) => /^(cat a\.txt|touch a\.txt)/.test(input) && /hello|готово/.test(result)),
          JSON.stringify(calls),
        );
      });

    test('leave nothing unread, and abandoned branches out of search', async () => {
      assert.deepEqual(imported.skipped, []);
      assert.deepEqual((await t.shell.json('vsearch', ['被撤销'])).results, []);
    });
  });

  suite(`the transcripts in ${basename(folder)}, as they are written`, () => {
    const copies = useCopies();

    for (const agent of AGENTS.filter((name) => name !== 'opencode'))
      test(`of ${agent} read the same in pieces, with CRLF, a BOM and blank lines`, async () => {
        copyInto(copies.folder, join(folder, agent));
        const home = join(copies.folder, `.${agent}`);
        const files = expectedOf(folder, agent).map(({ file }) => join(copies.folder, file));
        const shortest = files.toSorted((a, b) => readFileSync(a).length - readFileSync(b).length)[0];
        for (const file of files) {
          const bytes = readFileSync(file);
          const whole = await copies.follow(agent, file, { home })();

          writeFileSync(file, `\ufeff${bytes.toString().replaceAll('\n', '\r\n\r\n').trimEnd()}`);
          assert.deepEqual(await copies.follow(agent, file, { home })(), whole);

          // One file is cut at every byte, the others (until TEST_EVERY_BYTE) at strides that fall everywhere in a line.
          writeFileSync(file, '');
          const growing = copies.follow(agent, file, { home });
          const stride = process.env.TEST_EVERY_BYTE || (file === shortest && agent === 'pi') ? 1 : 199;
          for (let at = 0; at < bytes.length; at += stride) {
            appendFileSync(file, bytes.subarray(at, at + stride));
            await growing.sync();
          }
          assert.deepEqual(await growing(), whole);
        }
      }).timeout(600_000);
  });
}

if (samples)
  suite('the public samples', () => {
    const t = useWorld();

    test('end with the answers that their own summaries name', async () => {
      const { world, shell } = t;
      for (const agent of ['codex', 'kiro']) copyInto(world.home, join(samples, 'public', agent));
      const imported = await world.velaJson(['import', '--all']);
      assert.deepEqual([imported.agents, imported.skipped], [{ codex: 1, kiro: 2 }, []]);
      const files = readdirSync(world.home, { recursive: true, encoding: 'utf8' });
      for (const { id, agent, conversationId } of (await world.velaJson(['sessions', 'list'])).sessions.filter(
        (each) => each.agent,
      )) {
        const text = readFileSync(
          join(
            world.home,
            files.find((name) => name.endsWith(`${conversationId}.${agent === 'kiro' ? 'json' : 'jsonl'}`)),
          ),
          'utf8',
        );
        const last =
          agent === 'kiro'
            ? JSON.parse(text).session_state.conversation_metadata.user_turn_metadatas.at(-1).result.Ok.content[0].data
            : JSON.parse(text.trim().split('\n').at(-1)).payload.last_agent_message;
        const { messages } = await shell.json('vrefer', [id, '--tools']);
        assert.deepEqual(
          [messages.map(({ role }) => role), messages.at(-1).text],
          [['user', 'tool', 'assistant'], last],
        );
        assert.ok(messages[1].result);
      }
    });
  });
