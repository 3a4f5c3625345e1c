import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile } from '../support/files';
import { posixSuite, posixTest, slashed } from '../support/system';
import { eventually, until } from '../support/until';
import { useWorld } from '../support/world';

const HOME_VARIABLE = { claude: 'CLAUDE_CONFIG_DIR', codex: 'CODEX_HOME' };

const transcriptsOf = (home, conversationId) =>
  readdirSync(home, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.jsonl') && name.includes(conversationId))
    .map((name) => join(home, name));

for (const agent of ['claude', 'codex'])
  suite(`the conversation of ${agent}`, () => {
    const t = useWorld();
    const texts = async (id) => (await t.shell.json('vrefer', [id])).messages.map(({ text }) => text);
    const stop = (id) => t.world.velaJson(['sessions', 'stop', id]);
    const spawnAndFinish = async (task, options?) => {
      const { id } = await t.shell.spawn(agent, task, [], options);
      await t.shell.answer(id);
      return t.shell.reaches(id, { state: 'waiting' });
    };

    test('resumes by its own id, directory and configuration, and a deleted one says so (scenario 12)', async () => {
      const { world, shell } = t;
      const otherHome = join(world.home, 'other config');
      cpSync(join(world.home, `.${agent}`), otherHome, { recursive: true });
      cpSync(join(world.home, '.claude.json'), join(otherHome, '.claude.json'));
      mkdirSync(join(world.project, 'elsewhere'));
      const moved = await spawnAndFinish('run: cd elsewhere && pwd');
      const configured = await spawnAndFinish('in another configuration', {
        env: { [HOME_VARIABLE[agent]]: otherHome },
      });
      const deleted = await spawnAndFinish('the newest of them');
      await world.velaJson(['stop']);
      for (const file of transcriptsOf(world.home, deleted.conversationId)) rmSync(file);

      for (const [session, first] of [
        [moved, 'cd elsewhere'],
        [configured, 'in another configuration'],
      ]) {
        const terminal = world.terminal(['continue', session.id], { cwd: world.home });
        await terminal.shows(first);
        const resumed = await until('it to wait', async () =>
          (await world.velaJson(['sessions', 'list'])).sessions.find(
            ({ id, state }) => id === session.id && state === 'waiting',
          ),
        );
        assert.deepEqual([resumed.conversationId, resumed.cwd], [session.conversationId, world.project]);
        await terminal.say(`again ${session.id}`);
        const request = await until('the prompt', () =>
          world.model.requests.find(({ prompt }) => prompt === `again ${session.id}`),
        );
        assert.ok(JSON.stringify(request.body).includes(first));
        assert.ok(!JSON.stringify(request.body).includes('the newest of them'));
      }
      assert.equal(transcriptsOf(otherHome, configured.conversationId).length, 1);

      const refused = await world.vela(['continue', deleted.id]);
      assert.equal(refused.code, 1);
      assert.match(refused.err, /no longer has the conversation of "the newest of them".*still readable: vrefer/);
      assert.match((await shell.run('vrefer', [deleted.id])).out, /Reply: the newest of them/);
    });

    posixTest('stays its own when it runs another agent, and follows /clear (scenario 13)', async () => {
      const { world, shell } = t;
      await world.configure({
        agents: {
          claude: { permissionMode: 'manual', args: ['--allowedTools', 'Bash'] },
          codex: { permissionMode: 'danger-full-access' },
        },
      });
      // The worst case: the nested agent is handed our very hooks.
      const hook = [{ hooks: [{ type: 'command', command: `exec '${join(world.paths.runtimes, 'hook')}'` }] }];
      const settings = writeFile(
        join(world.home, 'nested.json'),
        JSON.stringify({ hooks: { SessionStart: hook, UserPromptSubmit: hook, Stop: hook } }),
      );
      const { id } = await shell.spawn(
        agent,
        `run: claude -p --settings ${settings} 'nested question' </dev/null && touch nested-done; until [ -e go ]; do sleep 0.1; done`,
      );
      await until('the parent to be bound', async () => (await shell.status(id)).conversationId);
      const { conversationId } = await shell.status(id);
      await until('the nested agent to finish', () => readdirSync(world.project).includes('nested-done'));
      await shell.reaches(id, { state: 'working', conversationId });
      mkdirSync(join(world.project, 'go'));
      await shell.answer(id, /Reply: nested question/);
      await shell.reaches(id, { state: 'waiting', conversationId });

      const terminal = world.terminal(['continue', id]);
      await terminal.shows('nested question');
      await terminal.say('/clear');
      await until('the screen to clear', () => !terminal.text().includes('nested question'));
      await terminal.say('a fresh start');
      await eventually(async () => assert.deepEqual(await texts(id), ['a fresh start', 'Reply: a fresh start']));
      const after = await shell.reaches(id, { state: 'waiting', reason: null, name: 'a fresh start' });
      assert.notEqual(after.conversationId, conversationId);
      const kept = (await shell.json('vrefer', ['--list'])).sessions.find(
        (session) => session.conversationId === conversationId,
      );
      assert.match((await texts(kept.id))[0], /^run: claude -p/);
    });

    test('loses only its tail to a rewind, and resumes from there', async () => {
      const { world, shell } = t;
      const { id } = await spawnAndFinish('kept');
      const terminal = world.terminal(['continue', id]);
      await terminal.shows('Reply: kept');
      await terminal.say('abandoned');
      await shell.answer(id, /abandoned/);
      await shell.reaches(id, { state: 'waiting' });
      if (agent === 'claude') {
        await terminal.say('/rewind');
        await terminal.shows('(current)');
        await terminal.pressUntil('\x1b[A', 'the prompt to be chosen', () => !/❯ \(current\)/.test(terminal.text()));
        await terminal.pressUntil('\r', 'the choices', () => terminal.text().includes('Restore conversation'));
      } else {
        await terminal.pressUntil('\x1b', 'the hint', () => /again to edit/i.test(terminal.text()));
        await terminal.pressUntil('\x1b', 'the preview', () => !/again to edit/i.test(terminal.text()));
      }
      await terminal.pressUntil(
        '\r',
        'the rewind',
        () => !terminal.text().includes('Reply: abandoned') && /[❯›]\sabandoned/.test(terminal.text()),
      );
      await terminal.say(' no more');
      const expected = ['kept', 'Reply: kept', 'abandoned no more', 'Reply: abandoned no more'];
      await eventually(async () => assert.deepEqual(await texts(id), expected));

      await stop(id);
      await world.terminal(['continue', id]).shows('Reply: abandoned no more');
      assert.deepEqual(await texts(id), expected);
    });

    test("launching changes none of the user's configuration, and their own hooks and writable roots still hold", async () => {
      const { world } = t;
      const shared = slashed(join(world.home, 'shared'));
      mkdirSync(shared);
      world.configureAgents({ codex: `[sandbox_workspace_write]\nwritable_roots = ["${shared}"]` });
      const own = { hooks: { Stop: [{ hooks: [{ type: 'command', command: `touch ${shared}/made` }] }] } };
      writeFile(join(world.home, '.claude', 'settings.json'), JSON.stringify(own));
      await spawnAndFinish(agent === 'codex' ? `run: touch ${shared}/made` : 'hello there');
      assert.deepEqual(readdirSync(shared), ['made']);
      for (const file of ['.claude/settings.json', '.claude.json', '.codex/config.toml'])
        assert.ok(!readFileSync(join(world.home, file), 'utf8').includes(world.paths.home), file);
    });

    test('a one-word task that is also a subcommand arrives as a task', async () => {
      for (const task of [agent === 'claude' ? 'doctor' : 'resume', 'hello'])
        await t.shell.answer((await t.shell.spawn(agent, task)).id, new RegExp(`Reply: ${task}`));
      assert.equal(t.world.model.requests.at(-1).prompt, 'hello');
    });
  });

posixSuite('an agent that Vela did not start', () => {
  const t = useWorld();

  test('is known by its own conversation once it uses a command, and can be read and searched', async () => {
    const { world, shell } = t;
    const terminal = world.terminal([
      'shell',
      '--name',
      'By hand',
      '--',
      'claude',
      '--permission-mode',
      'manual',
      '--allowedTools',
      'Bash',
      '--',
      'run: vstat # zebrafish',
    ]);
    const typed = await until('the agent', async () =>
      (await shell.json('vstat')).sessions.find(({ agent }) => agent === 'claude'),
    );
    assert.deepEqual([typed.live, typed.state, typed.reason], [true, 'unknown', 'outside']);
    assert.match(await shell.answer(typed.id), /zebrafish.*\(you\)|Claude Code \(you\)/);
    assert.equal((await shell.json('vsearch', ['zebrafish'])).results[0].session.id, typed.id);
    assert.match((await world.vela(['continue', typed.id])).err, /running outside Vela \(pid \d+\)/);
    await terminal.say('/exit');
    await shell.reaches(typed.id, { live: false, reason: 'exited' });
  });
});

suite('a side chat in Codex', () => {
  const t = useWorld();

  test('does not take the session over', async () => {
    const { id } = await t.shell.spawn('codex', 'the main thread');
    await t.shell.answer(id);
    const { conversationId } = await t.shell.reaches(id, { state: 'waiting' });
    const terminal = t.world.terminal(['continue', id]);
    await terminal.shows('Reply: the main thread');
    await terminal.say('/btw an aside');
    await terminal.shows('Reply: an aside');
    await t.shell.reaches(id, { conversationId, messages: 2 });
  });
});
