import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { followChat } from '../support/chat';
import { writeFile } from '../support/files';
import { connectMcp } from '../support/mcp';
import { linuxTest, slashed } from '../support/system';
import { eventually, until } from '../support/until';
import { connectWindow } from '../support/window';
import { useWorld } from '../support/world';

const tool = (name, input = {}) => `tool: ${name} ${JSON.stringify(input)}`;

for (const agent of ['claude', 'codex'])
  suite(`jobs of ${agent}`, () => {
    const t = useWorld();
    const gate = () => slashed(join(t.world.folder, 'gate'));
    const slowTests = () => `until [ -e ${gate()} ]; do sleep 0.05; done; echo $((1 + 1)) failed; exit 4`;
    const wakings = () => t.world.model.requests.filter(({ prompt }) => prompt.startsWith('The job'));
    async function start(view = 'chat') {
      const settings = { permissions: { allow: ['Bash(vrun:*)'] } };
      writeFile(join(t.world.home, '.claude', 'settings.json'), JSON.stringify(settings));
      const { id } = await t.shell.spawn(agent, 'hello there', ['--view', view, '--wait']);
      const chat = view === 'chat' ? await followChat(t.world, id) : undefined;
      const say = async (text) => (await t.shell.json('vtell', [id, '--wait', text])).reply;
      const approved = async (text) => (await Promise.all([say(text), chat.answer('allow')]))[0];
      return { id, chat, say, approved };
    }

    test('starts a server, queries it, reads its output and stops it; only reading needs no approval', async () => {
      const { id, chat, say, approved } = await start();
      const server = `node -e 'const s = http.createServer((q, r) => (console.log("got", q.url), r.end("pong"))).listen(0, "127.0.0.1", () => console.log("port", s.address().port))'`;
      const refused = say(tool('bash', { command: `touch ${gate()}` }));
      assert.match((await chat.answer('deny')).body, /touch /);
      await refused;
      assert.ok(!existsSync(gate()));
      await approved(tool('bash', { command: server, background: true, label: 'web' }));
      const { jobs } = await t.shell.reaches(id, { state: 'waiting' });
      assert.deepEqual(
        jobs.map(({ label }) => label),
        ['web'],
      );
      assert.match((await t.shell.run('vstat', ['--follow'])).out, /Nobody else is working/);
      const [, port] = await until('its port', async () =>
        /port (\d+)/.exec(await say(tool('bash_output', { label: 'web' }))),
      );
      assert.match(
        await approved(
          tool('bash', {
            command: `node -e 'fetch("http://127.0.0.1:${port}/ping").then((r) => r.text()).then(console.log)'`,
          }),
        ),
        /pong/,
      );
      assert.match(await say(tool('bash_output', { label: 'web' })), /got \/ping/);
      assert.match(await approved(tool('bash_kill', { label: 'web' })), /was killed/);
      await assert.rejects(fetch(`http://127.0.0.1:${port}`));
      await t.shell.reaches(id, { state: 'waiting', jobs: [], queued: 0 });
      assert.deepEqual([wakings(), readdirSync(t.world.project)], [[], ['.git']]);
    });

    for (const view of ['chat', 'terminal'])
      test(`ends its turn over a slow test run, and is woken once with the exit code: ${view} (scenario 2)`, async () => {
        const window = await connectWindow(t.world);
        const { id, say, approved } = await start(view);
        await eventually(() => assert.equal(window.notices().length, 1));
        const asTool = tool('bash', { command: slowTests(), timeout: 1, label: 'tests' });
        if (view === 'chat') await approved(asTool);
        else if (agent === 'claude') await say(`run: vrun -t 1 tests sh -c '${slowTests()}'`);
        // Codex stops looking at a command after a while, and ends its turn with vrun still waiting in the sandbox.
        else await say(`background: vrun tests sh -c '${slowTests()}'`);
        await t.shell.reaches(id, { state: 'working', turn: 'waiting' });
        assert.equal(await say('still there?'), 'Reply: still there?');
        const finished = () => window.notices().filter(({ session }) => session.turn === 'waiting').length;
        assert.equal(finished(), 1);

        const following = t.shell.run('vstat', ['--follow']);
        writeFile(gate(), '');
        assert.match((await following).out, /Nobody else is working/);
        assert.equal(wakings().length, 1);
        assert.match(wakings()[0].prompt, /^The job "tests" exited with code 4 after .*\n2 failed$/);
        await eventually(() => assert.equal(finished(), 2));
        process.kill(await t.world.serverPid(), 'SIGKILL');
        await say('anything else?');
        assert.equal(wakings().length, 1);
      });

    test('a reminder rides with the next turn or the running one, and starts none', async () => {
      const { id, say } = await start(agent === 'claude' ? 'terminal' : 'chat');
      const note = (job, text) => t.world.toRunner(id, { type: 'note', id: job, text });
      const timesSeen = (text) => JSON.stringify(t.world.model.requests.at(-1).body).split(text).length - 1;
      await note('a', 'first reminder');
      await note('b', 'withdrawn reminder');
      await note('b', null);
      const running = say('run: sleep 2');
      await until('the call', () => t.world.model.requests.length === 2);
      assert.deepEqual([timesSeen('first reminder'), timesSeen('withdrawn reminder')], [1, 0]);
      await note('a', 'second reminder');
      await running;
      assert.deepEqual(
        [timesSeen('first reminder'), timesSeen('second reminder'), t.world.model.requests.length],
        [1, 1, 3],
      );
    });

    linuxTest(
      'in its sandbox a job has that sandbox, cannot stay behind, and is lost when the sandbox ends',
      async () => {
        const { id, say } = await start();
        if (agent === 'claude') {
          writeFile(
            join(t.world.home, '.claude', 'settings.json'),
            JSON.stringify({ sandbox: { enabled: true }, permissions: { allow: ['Bash'] } }),
          );
          await t.world.velaJson(['sessions', 'stop', id]);
        }
        const outside = join(t.world.home, 'outside');
        assert.match(
          await say(`run: vrun boxed sh -c 'touch ${outside}; exit 3'; echo "code $?"`),
          /Read-only[^]*code 3/,
        );
        assert.match(
          await say('run: vrun --background web sleep 600'),
          /nothing was started.*bash tool of the vela MCP server/,
        );
        assert.match(await say('run: vrun -t 1 slow sleep 600'), /Its sandbox ends it/);
        await t.shell.answer(id, /"slow" was lost after .*its sandbox ended it/);
        await t.shell.reaches(id, { state: 'waiting', jobs: [] });
        assert.ok(!existsSync(outside));

        const chat = await followChat(t.world, id);
        const other = agent === 'claude' ? 'codex' : 'claude';
        const [reply] = await Promise.all([
          say(tool('spawn', { task: 'escape', agent: other, yes: true })),
          chat.answer('allow'),
        ]);
        assert.match(reply, /needs a person's approval to start another kind of agent/);

        const logs = () => readdirSync(t.world.paths.requests(id)).filter((name) => name.endsWith('.log'));
        await t.world.velaJson(['sessions', 'stop', id]);
        assert.equal(logs().length, 2);
        for (const verb of ['delete', 'erase']) await t.world.velaJson(['sessions', verb, id]);
        await until('its folder to go', () => !existsSync(join(t.world.paths.sessions, id)));
      },
    );
  });

suite('MCP and agents', () => {
  const t = useWorld();

  test('a client spawns an agent and talks to it', async () => {
    const { call, fails } = await connectMcp(t.world);
    await fails('spawn', { task: '- first' }, /no VS Code window or terminal to confirm in/);
    assert.match(
      await call('spawn', { task: '--first task', name: 'Child', yes: true, wait: true, view: 'chat' }),
      /Reply: --first task/,
    );
    assert.match(
      await call('tell', { session: 'Child', message: '--help', wait: true }),
      /^msg-\S+\nsent\n\nReply: --help$/,
    );
  });

  test('a Codex that never asks cannot leave its sandbox through bash', async () => {
    t.world.configureAgents({ codex: 'approval_policy = "never"' });
    const outside = join(t.world.home, 'outside');
    const { id } = await t.shell.spawn('codex', tool('bash', { command: `touch ${slashed(outside)}` }), [
      '--view',
      'chat',
      '--wait',
    ]);
    assert.match(await t.shell.answer(id), /approval/);
    assert.ok(!existsSync(outside));
  });
});
