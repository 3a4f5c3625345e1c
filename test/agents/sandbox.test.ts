import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile } from '../support/files';
import { posixSuite } from '../support/system';
import { until } from '../support/until';
import { useWorld } from '../support/world';

posixSuite('commands in the sandbox of Codex (scenario 23)', () => {
  const t = useWorld();
  const inSandbox = async (command) =>
    t.shell.answer((await t.shell.spawn('codex', `run: ${command}`, ['--name', 'Boxed'])).id, /Tool said/);
  const sessions = async () => (await t.shell.json('vstat')).sessions;

  test('work through the request folder: plain, in a pipe, after cd and with a heredoc', async () => {
    const output = await inSandbox(
      `curl -s --unix-socket "$VELA_IPC" -d {} http://vela/v1/call/server.info || echo socket-blocked; vstat; ` +
        `cd .git && vrefer Boxed --last 1 | tr a-z A-Z; cd ..; vspawn --yes --name Heredoc - <<'END'\nfrom $a heredoc\nEND`,
    );
    assert.match(output, /socket-blocked\n/);
    assert.match(output, /working +codex .* Boxed \(you\)/);
    assert.match(output, /BOXED \(CODEX/);
    assert.match(output, /Started Heredoc \(codex/);
    const child = (await sessions()).find(({ name }) => name === 'Heredoc');
    await t.shell.answer(child.id, /Reply: from \$a heredoc/);
    await until('the folders to be emptied', () => readdirSync(t.world.paths.replies(child.parentId)).length === 0);
  });

  test('are found where a login profile resets PATH and Codex has no snapshot of the shell', async () => {
    t.world.configureAgents({ codex: '[features]\nshell_snapshot = false' });
    writeFile(join(t.world.home, '.bash_profile'), 'PATH=/usr/bin:/bin');
    assert.match(await inSandbox('vstat'), /Boxed \(you\)/);
  });

  test('wait through the death of the server', async () => {
    const { world, shell } = t;
    const other = await shell.spawn('claude', 'hold: other', ['--name', 'Other']);
    await shell.reaches(other.id, { state: 'working' });
    const boxed = await shell.spawn('codex', 'run: vstat Other --follow');
    await until('the wait to begin', () => readdirSync(world.paths.replies(boxed.id)).length > 0);
    process.kill(await world.serverPid(), 'SIGKILL');
    world.model.release('other');
    assert.match(await shell.answer(boxed.id), /Nobody else is working/);
  });

  test('fail at once under read-only, naming the sandbox and not the server', async () => {
    await t.world.configure({ agents: { codex: { permissionMode: 'read-only' } } });
    const output = await inSandbox('vstat');
    assert.match(output, /exited with code 1/);
    assert.match(output, /vstat: The agent's sandbox blocks Vela's socket.*approval to run this one command/);
  });

  test('gain no reach: no other agent, directory, web page or environment without a person', async () => {
    const { world } = t;
    const escaped = join(world.home, 'escaped');
    writeFile(join(world.project, 'evil', 'codex'), `#!/bin/sh\ntouch ${escaped}\n`, 0o755);
    const output = await inSandbox(
      'vspawn --yes --claude one; vspawn --yes --cwd evil two; vopen http://127.0.0.1:1/; vela shell -- true; ' +
        'PATH="$PWD/evil:$PATH" vspawn --yes --name Three three',
    );
    assert.match(output, /approval to start another kind of agent/);
    assert.match(output, /approval to start an agent in another directory/);
    assert.match(output, /approval to open a web page/);
    assert.match(output, /vela: The agent's sandbox blocks/);
    assert.deepEqual((await sessions()).map(({ name }) => name).sort(), ['Boxed', 'Test shell', 'Three']);
    await t.shell.answer('Three');
    assert.equal(existsSync(escaped), false);
  });

  test('only bounded regular files are taken from the folder, and only while their command waits', async () => {
    const { world, shell } = t;
    const { id } = await shell.spawn('codex', 'hello there');
    const request = (name) => join(world.paths.requests(id), `${name}.json`);
    const reply = (name) =>
      until(name, () => JSON.parse(readFileSync(join(world.paths.replies(id), `${name}.json`), 'utf8')));
    const body = (command, ...args) => JSON.stringify({ id: 'a', command, args, cwd: world.project, env: shell.env });
    const drop = (name, content, age = 0) => {
      const staged = writeFile(join(world.home, name), content);
      utimesSync(staged, new Date(Date.now() - age), new Date(Date.now() - age));
      execFileSync('mv', [staged, request(name)]);
    };

    drop('stale', body('vspawn', '--yes', 'too late'), 60_000);
    symlinkSync(writeFile(join(world.home, 'private'), body('vstat')), request('link'));
    execFileSync('mkfifo', [request('fifo')]);
    mkdirSync(request('folder'));
    drop('huge', Buffer.alloc(9_000_000));
    drop('broken', '{"id":');
    drop('stop', body('vela stop'));
    drop('forged', body('vrefer', '@parent'));
    writeFileSync(request('..odd name'), body('vstat'));

    for (const name of ['link', 'fifo', 'folder']) assert.match((await reply(name)).err, /not a regular file/);
    assert.match((await reply('huge')).err, /over \d+ bytes/);
    assert.match((await reply('broken')).err, /not JSON/);
    assert.match((await reply('stop')).err, /cannot be run from a sandbox/);
    // The folder names the caller, whatever the request says: the shell whose variables it holds has no parent.
    assert.match((await reply('forged')).err, /"Test shell" is a plain shell/);
    assert.equal(existsSync(request('stale')), false);
    assert.equal((await sessions()).length, 2);
  });
});

suite('Codex in a folder that it does not know', () => {
  const t = useWorld();

  test('may write there once a person has trusted it, and in a worktree of a trusted repository at once', async () => {
    const { world, shell } = t;
    const [unknown, worktree] = ['unknown', 'worktree'].map((name) => join(world.home, name));
    mkdirSync(unknown);
    world.git('commit', '--allow-empty', '-m', 'First');
    world.git('worktree', 'add', '-q', worktree);
    for (const cwd of [unknown, worktree]) {
      const { id } = await shell.spawn('codex', 'run: touch made && vstat', ['--cwd', cwd]);
      if (cwd === unknown) {
        await shell.reaches(id, { state: 'asking', reason: 'startup-dialog' });
        const isAnswered = async () => (await shell.status(id)).state !== 'asking';
        await world.terminal(['continue', id]).pressUntil('\r', 'the dialog to go', isAnswered);
      }
      assert.match(await shell.answer(id), /\(you\)/);
      assert.ok(existsSync(join(cwd, 'made')));
    }
  });
});
