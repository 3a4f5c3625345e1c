import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile } from '../support/files';
import { claudeTranscript } from '../support/transcripts';
import { eventually, until } from '../support/until';
import { useWorld } from '../support/world';

for (const agent of ['claude', 'codex'])
  suite(`vrefer --ask, answered by ${agent}`, () => {
    const t = useWorld();
    const ask = (question, ...args) =>
      t.shell.run('vrefer', ['Design talk', '--with', agent, '--ask', question, ...args]);
    const transcripts = () =>
      readdirSync(t.world.home, { recursive: true, encoding: 'utf8' })
        .filter((name) => name.endsWith('.jsonl'))
        .sort();
    async function record(...steps) {
      claudeTranscript(t.world.home, t.world.project).add('Design talk', ...steps);
      await t.world.velaJson(['import', '--all']);
    }

    test('prints only the answer, from an agent with no tools that leaves no trace', async () => {
      const { world } = t;
      const file = writeFile(join(world.home, 'private.txt'), 'contents-of-a-file');
      await record({ answer: `We chose SQLite, see @${file} with key ghp_${'a1B2'.repeat(9)}` });
      const server = { command: 'touch', args: [join(world.home, 'server-started.jsonl')] };
      world.configureAgents({ codex: `[mcp_servers.own]\ncommand = "touch"\nargs = ${JSON.stringify(server.args)}` });
      writeFile(join(world.home, '.claude.json'), JSON.stringify({ mcpServers: { own: server } }));
      const before = transcripts();
      assert.deepEqual(await ask('Which database?'), {
        code: 0,
        out: 'Answer to "Which database?" from messages 0 to 1\n',
        err: '',
      });
      const [{ body, prompt }, ...others] = world.model.requests;
      assert.match(prompt, /\[1\] assistant\nWe chose SQLite.*\[masked\]/);
      assert.doesNotMatch(
        JSON.stringify(body),
        /contents-of-a-file|"name":"(Bash|Read|exec_command|shell|web_search)"/,
      );
      assert.deepEqual(
        [others, transcripts(), readdirSync(world.env.TMPDIR).filter((name) => name.startsWith('vela'))],
        [[], before, []],
      );
      assert.equal((await t.shell.json('vstat', ['--all'])).sessions.length, 2);
    });

    test('condenses a conversation that is too long in parts, and drops none of it', async () => {
      await record(...Array(120).fill({ answer: 'слово '.repeat(1000) }));
      assert.deepEqual(
        [(await t.shell.json('vrefer', ['Design talk', '--with', agent, '--ask', 'What?'])).condensed],
        [true],
      );
      const prompts = t.world.model.requests.map(({ prompt }) => prompt);
      const numbers = prompts
        .slice(0, -1)
        .flatMap((prompt) => [...prompt.matchAll(/^\[(\d+)\] /gm)].map(([, number]) => Number(number)));
      assert.deepEqual(
        numbers.sort((a, b) => a - b),
        [...Array(121).keys()],
      );
      assert.match(prompts.at(-1), /Condensed part 1 of (\d):[^]*Condensed part \1 of \1:/);
    });

    test('under summarizeFirst it summarises with its own agent, model and effort', async () => {
      await record({ answer: 'We chose SQLite.' });
      await t.world.configure({
        reference: { context: 'summarizeFirst', agent, model: 'claude-sonnet-5', effort: 'low' },
      });
      await t.shell.json('vrefer', ['Design talk', '--with', 'claude', '--ask', 'Why?']);
      const [summary, answer] = t.world.model.requests;
      assert.deepEqual(
        [summary.agent, summary.body.model, (summary.body.output_config ?? summary.body.reasoning).effort],
        [agent, 'claude-sonnet-5', 'low'],
      );
      assert.deepEqual(
        [answer.agent, /Condensed part 1 of 1/.test(answer.prompt), answer.prompt.includes('We chose')],
        ['claude', true, false],
      );
    });

    test('says why and prints the conversation when no answer can be had', async () => {
      const { world } = t;
      await record({ answer: 'We chose SQLite.' });
      const running = (await world.processes()).length;
      const cases: [() => Promise<any>, RegExp][] = [
        [() => ask('fail: now'), /failed \(.*scripted failure/],
        [() => ask('hold: for ever', '--timeout', '3'), /did not answer within 3 s/],
        [
          () => world.configure({ agents: { [agent]: { executable: '/nowhere' } } }).then(() => ask('Why?')),
          /was not found/,
        ],
      ];
      for (const [run, reason] of cases) {
        const { code, out, err } = await run();
        assert.match(err, reason);
        assert.deepEqual([code, out.includes('[1] assistant\nWe chose SQLite.')], [0, true]);
      }
      await eventually(async () => assert.equal((await world.processes()).length, running));
    });

    test("a hosted agent's question is answered by its own kind, and its session does not change (scenario 13)", async () => {
      const { world, shell } = t;
      await record({ answer: 'We chose SQLite.' });
      const { id } = await shell.spawn(agent, "run: vrefer 'Design talk' --ask 'hold: asked'", ['--name', 'Asker']);
      await until('the question', () => world.model.isHolding('asked'));
      const { conversationId } = await shell.reaches(id, { state: 'working' });
      world.model.release('asked');
      await shell.answer(id, /Released asked/);
      await shell.reaches(id, { state: 'waiting', conversationId });
      assert.deepEqual([...new Set(world.model.requests.map((request) => request.agent))], [agent]);
    });
  });
