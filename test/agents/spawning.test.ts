import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { writeFile } from '../support/files';
import { isWindows, posixTest, slashed } from '../support/system';
import { eventually, until } from '../support/until';
import { AGENT_SETTINGS, useWorld } from '../support/world';

suite('vspawn', () => {
  const t = useWorld();
  const sessions = async () => (await t.shell.json('vstat')).sessions;
  const requestFor = (prompt) =>
    until('the model to be asked', () => t.world.model.requests.find((request) => request.prompt === prompt));

  test('with no editor: Claude Code starts Codex, which reads its parent; a shell finds the answer', async () => {
    const { world, shell } = t;
    const terminal = world.terminal([
      'new',
      '--name',
      'Lead',
      "run: vspawn --yes --codex --name Helper 'run: vrefer @parent | head -1; echo pelican-$((6*7))'",
    ]);
    await terminal.shows('Started Helper');
    const followed = await shell.run('vstat', ['Lead', '--follow']);
    assert.match(followed.out, /Nobody else is working\.\n$/);
    const [helper, lead] = ['Helper', 'Lead'].map((name) =>
      sessions().then((all) => all.find((session) => session.name === name)),
    );
    assert.equal((await helper).parentId, (await lead).id);
    assert.match(await shell.answer('Helper'), /Lead \(claude, \w+\).*\npelican-42/);
    const found = await world.vela(['shell', '--', 'vsearch', 'pelican-42']);
    assert.match(found.out, /^Helper .*\n(.*\n)*.*assistant: .*pelican-42/);
  });

  test('passes the model, effort, name and directory, and the task byte for byte from stdin', async () => {
    const { world, shell } = t;
    const folder = join(world.project, 'a dir ☂');
    mkdirSync(folder);
    const task = `-x "a" 'b' \\ $(c) %d%\n${'Длинная строка 长行\n'.repeat(isWindows ? 900 : 1500)}end`;
    for (const [agent, model] of [
      ['claude', 'claude-sonnet-5'],
      ['codex', 'gpt-6.2-sol'],
    ]) {
      const args = [
        '--yes',
        '--agent',
        agent,
        '--model',
        model,
        '--effort',
        'high',
        '--name',
        `My ${agent}`,
        '--view',
        'terminal',
        '--cwd',
        'a dir ☂',
        '-',
      ];
      const { session } = await shell.json('vspawn', args, { input: `${agent}${task}` });
      assert.deepEqual(
        { ...session, id: '', conversationId: '' },
        {
          id: '',
          name: `My ${agent}`,
          agent,
          view: 'terminal',
          kind: 'interactive',
          project: world.project,
          cwd: folder,
          parentId: shell.id,
          conversationId: '',
          archived: false,
          deleted: false,
        },
      );
      const { body } = await requestFor(`${agent}${task}`);
      assert.deepEqual([body.model, (body.output_config ?? body.reasoning).effort], [model, 'high']);
    }
  });

  test("a child takes its parent's agent and permission mode", async () => {
    const { world, shell } = t;
    await world.configure({ agents: { claude: { permissionMode: 'acceptEdits' } } });
    const parent = await shell.spawn('claude', 'hello there');
    await shell.reaches(parent.id, { state: 'waiting' });
    await world.configure();
    const terminal = world.terminal(['continue', parent.id]);
    await terminal.shows('Reply: hello there');
    await terminal.say('run: vspawn --yes --name Child the child');
    await until('the child', () => shell.answer('Child'));
    await world.terminal(['continue', 'Child']).shows('accept edits on');
  });

  test('refuses what the agent cannot do before anything is created', async () => {
    const { world, shell } = t;
    writeFile(
      join(world.home, '.codex', 'config.toml'),
      'check_for_update_on_startup = false\n[analytics]\nenabled = false\n',
    );
    const refusals: [string[], number, RegExp, object?][] = [
      [['--effort', 'huge', 'x'], 1, /Claude Code has no effort "huge". Choose one of: low, medium/],
      [['--model', 'gpt-x', 'x'], 1, /Claude Code has no model "gpt-x"/, { env: { ANTHROPIC_BASE_URL: '' } }],
      [['--codex', '--model', 'opus', 'x'], 1, /Codex has no model "opus". Choose one of: gpt-/],
      [['--codex', '--effort', 'huge', 'x'], 1, /Codex has no effort "huge"/],
      [['--model=--help', 'x'], 2, /not a model's name/],
      [['--agent', 'hal', 'x'], 1, /cannot start an agent called "hal". Choose one of: claude, codex/],
      [['--claude', '--codex', 'x'], 2, /choose one agent/],
      [['--view', 'web', 'x'], 2, /must be terminal or chat/],
      [['--cwd', 'nowhere', 'x'], 1, /nowhere is not a folder/],
      [[' '], 2, /the task is empty/],
      [['-'], 1, /over 900000 bytes/, { input: 'x'.repeat(900_001) }],
      [['-'], 1, /not UTF-8/, { input: Buffer.from('\ufefftask', 'utf16le') }],
    ];
    for (const [args, code, message, options] of refusals) {
      const result = await shell.run('vspawn', ['--yes', ...args], options);
      assert.match(result.err, message);
      assert.deepEqual([result.code, result.out], [code, '']);
    }
    assert.equal((await sessions()).length, 1);
  });

  test('a missing agent gives the places searched and its install command (scenario 21)', async () => {
    const { world, shell } = t;
    const PATH = [world.paths.bin, world.bin].join(delimiter);
    for (const { code, err } of [
      await shell.run('vspawn', ['--yes', '--codex', 'x'], { env: { PATH } }),
      await world.vela(['new', '--agent', 'codex'], { env: { PATH } }),
    ]) {
      assert.equal(code, 1);
      assert.match(err, /Codex was not found. Install it with "npm install -g @openai\/codex"/);
      assert.ok(err.includes(`Looked in:\n  ${join(world.paths.bin, 'codex')}\n  ${join(world.bin, 'codex')}\n`), err);
    }
  });

  test("the child has its requester's environment without the launcher's marks, and it is never stored (scenario 21)", async () => {
    const { world, shell } = t;
    await world.configure({ agents: { claude: { permissionMode: 'manual', args: ['--allowedTools', 'Bash'] } } });
    const env = {
      FROM_REQUESTER: 'a-secret-value',
      CLAUDE_CODE_CHILD_SESSION: '1',
      CODEX_SANDBOX: 'seatbelt',
      TERM_PROGRAM: 'vscode',
      VSCODE_IPC_HOOK_CLI: '/x',
    };
    const { id } = await shell.spawn('claude', 'run: env > seen; command -v vstat claude >> seen', [], { env });
    await shell.answer(id);
    const seen = readFileSync(join(world.project, 'seen'), 'utf8');
    for (const wanted of [
      'FROM_REQUESTER=a-secret-value',
      `VELA_SESSION=${id}`,
      // Git Bash spells the drive in its own way.
      ...[join(world.paths.bin, 'vstat'), join(world.agents, 'claude')].map((path) =>
        slashed(path).replace(/^\w:/, ''),
      ),
    ])
      assert.ok(seen.includes(`${wanted}\n`), wanted);
    assert.doesNotMatch(seen, /^(CODEX_SANDBOX|TERM_PROGRAM|VSCODE_IPC_HOOK_CLI|ELECTRON_RUN_AS_NODE)=/m);
    assert.equal((await shell.run('grep', ['-rlD', 'skip', 'a-secret-value', world.paths.home])).out, '');
  });

  test('without --yes and without a window it asks on the terminal, or fails and names --yes', async () => {
    const { world, shell } = t;
    const refused = await shell.run('vspawn', ['a task']);
    assert.deepEqual([refused.code, /Pass --yes/.test(refused.err)], [1, true]);
    for (const [key, code] of [
      ['n', 1],
      ['y', 0],
    ]) {
      const terminal = world.terminal(['shell', '--', 'vspawn', `task ${key}`]);
      await terminal.shows(`“task ${key}”? [y/N]`);
      terminal.type(`${key}\r`);
      assert.equal(await terminal.exited(), code);
    }
    await world.configure({ spawn: { confirm: false } });
    await shell.json('vspawn', ['unasked task']);
    assert.deepEqual(
      (await sessions())
        .filter(({ agent }) => agent)
        .map(({ name }) => name)
        .sort(),
      ['task y', 'unasked task'],
    );
  });

  test('recursive spawning meets the limits, and one action stops the subtree (scenario 24)', async () => {
    const { world, shell } = t;
    await world.configure({
      agents: { claude: { ...AGENT_SETTINGS.claude, args: ['--allowedTools', 'Bash'] } },
      spawn: { maxDepth: 2, maxLive: 4 },
    });
    writeFile(
      join(world.project, 'breed'),
      'for n in 1 2 3 4 5; do vspawn --yes "run: sh breed" 2>> refusals & done; wait',
    );
    const root = await shell.spawn('claude', 'run: sh breed');
    const refusals = () => readFileSync(join(world.project, 'refusals'), 'utf8').trim().split('\n');
    await until('every child to have tried', () => refusals().length === 2 + 3 * 5, 90_000);
    assert.equal(refusals().filter((line) => /4 spawned agents are running/.test(line)).length, 2);
    assert.equal(refusals().filter((line) => /nested 2 deep/.test(line)).length, 15);
    const pids = (await sessions()).filter(({ agent }) => agent).map(({ pid }) => pid);
    assert.equal(pids.length, 4);

    assert.equal((await world.velaJson(['sessions', 'stop', root.id, '--tree'])).sessions.length, 4);
    assert.deepEqual(
      (await sessions()).filter(({ live }) => live).map(({ id }) => id),
      [shell.id],
    );
    assert.deepEqual(
      (await world.processes()).filter(({ pid }) => pids.includes(pid)),
      [],
    );
  });
});

suite('stopping a session', () => {
  const t = useWorld();
  const pidIn = (name) => until(name, () => Number(readFileSync(join(t.world.project, name), 'utf8')));
  const alive = async (pids) => (await t.world.processes()).map(({ pid }) => pid).filter((pid) => pids.includes(pid));

  async function startLitter(name) {
    const { world, shell } = t;
    const mcp = {
      mcpServers: {
        stubborn: { command: 'sh', args: ['-c', `trap '' TERM HUP; echo $$ > ${name}-mcp; exec sleep 600`] },
      },
    };
    await world.configure({
      agents: {
        claude: { permissionMode: 'manual', args: ['--mcp-config', JSON.stringify(mcp), '--allowedTools', 'Bash'] },
      },
    });
    const daemon = `require('fs').writeFileSync('${name}-daemon', '' + require('child_process').spawn('sh', ['-c', 'trap "" TERM HUP; exec sleep 600'], { detached: true, stdio: 'ignore' }).pid); process.exit()`;
    writeFile(join(world.project, `${name}.js`), daemon);
    const { id } = await shell.spawn('claude', `run: node ${name}.js`, [], {
      env: { MCP_TIMEOUT: '600000', MCP_CONNECTION_NONBLOCKING: 'true' },
    });
    return { id, pids: [await pidIn(`${name}-mcp`), await pidIn(`${name}-daemon`), (await shell.status(id)).pid] };
  }

  posixTest('ends its MCP server and a daemon that ignores TERM, and no other session (scenario 19)', async () => {
    const [closed, other] = [await startLitter('a'), await startLitter('b')];
    await t.world.velaJson(['sessions', 'stop', closed.id]);
    assert.deepEqual(await alive(closed.pids), []);
    assert.equal((await alive(other.pids)).length, 3);
    await t.shell.reaches(closed.id, { live: false, reason: 'stopped' });
  });

  posixTest('a killed runner is reported, leaves no orphan, and its session resumes', async () => {
    const { world, shell } = t;
    const { id, pids } = await startLitter('a');
    await shell.answer(id);
    process.kill((await world.processes()).find(({ pid }) => pid === pids[2]).parentPid, 'SIGKILL');
    await shell.reaches(id, { live: false, reason: 'lost' });
    assert.deepEqual(await alive(pids), []);
    await world.configure();
    await world.terminal(['continue']).shows('run: node a.js');
  });

  posixTest('SSH_AUTH_SOCK follows the user to a new connection', async () => {
    const { world, shell } = t;
    await world.configure({ agents: { claude: { permissionMode: 'manual', args: ['--allowedTools', 'Bash'] } } });
    const [first, second] = ['first', 'second'].map((name) => writeFile(join(world.home, name), `${name} connection`));
    const { id } = await shell.spawn('claude', 'run: cat "$SSH_AUTH_SOCK"', [], { env: { SSH_AUTH_SOCK: first } });
    await shell.answer(id, /first connection/);
    rmSync(first);
    const terminal = world.terminal(['continue', id], { env: { SSH_AUTH_SOCK: second } });
    await terminal.shows('first connection');
    await terminal.say('run: cat "$SSH_AUTH_SOCK" # again');
    await shell.answer(id, /second connection/);
  });

  test('vela stop ends every session and the server', async () => {
    const { world, shell } = t;
    await shell.answer((await shell.spawn('codex', 'hello there')).id);
    assert.equal((await world.vela(['stop'])).out, 'Stopped 2 sessions and the server.\n');
    await eventually(async () => assert.deepEqual(await world.processes(), []));
    assert.equal(existsSync(world.paths.store), true);
  });
});
