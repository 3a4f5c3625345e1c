import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { writeFile } from '../support/files';
import { isWindows, posixTest, slashed } from '../support/system';
import { eventually, until } from '../support/until';
import { connectWindow } from '../support/window';
import { useWorld } from '../support/world';

const read = (...path) => fs.readFileSync(join(...path), 'utf8');

suite('worktrees', () => {
  const t = useWorld();
  const git = (...args) => t.world.git(...args);
  const branches = () => git('branch', '--format=%(refname:short)').split('\n').filter(Boolean);
  const worktrees = (...args) => t.world.velaJson(['worktrees', ...args]);
  const spawnArgs = (name, task = 'hello') => ['--yes', '--view', 'chat', '--name', name, '--wait', task];
  async function spawnTree(name, { task = undefined, ...options }: any = {}) {
    const { session, worktree, reply } = await t.shell.json('vspawn-tree', spawnArgs(name, task), options);
    return { ...worktree, session, reply };
  }
  async function refuses(running, pattern) {
    const { code, out, err } = await running;
    assert.equal(code, 1, out + err);
    assert.match(out + err, pattern);
    return out + err;
  }
  async function assertNothingMade(expectedBranches) {
    assert.deepEqual((await worktrees('list')).worktrees, []);
    assert.deepEqual(
      (await t.shell.json('vstat')).sessions.map(({ id }) => id),
      [t.shell.id],
    );
    assert.deepEqual(branches(), expectedBranches);
    assert.deepEqual(
      fs.readdirSync(t.world.home, { recursive: true }).filter((path) => /worktrees\/[^/]+\/./.test(path)),
      [],
    );
  }

  test("is a branch from the caller's HEAD outside the checkout, in the same subfolder, whatever the names", async () => {
    const { world, shell } = t;
    const project = join(world.home, 'мой проект $(x)');
    git('init', '-q', project);
    const commit = world.commit({ 'app/a b.txt': 'committed\n' }, project);
    world.configureAgents({ trusted: [project] });
    git('-C', project, 'branch', 'vela/починить-вход');
    writeFile(join(project, 'app', 'a b.txt'), 'uncommitted\n');
    writeFile(
      join(project, '.git', 'hooks', 'post-checkout'),
      `#!/bin/sh\ntouch ${slashed(world.folder)}/hooked\n`,
      0o755,
    );

    const { out } = await shell.run('vspawn', ['--worktree', ...spawnArgs('Починить вход!', 'run: cat "a b.txt"')], {
      cwd: join(project, 'app'),
    });
    assert.match(
      out,
      new RegExp(
        `Branch vela/починить-вход-2, from main at ${commit.slice(0, 8)}. Uncommitted edits stay behind[^]*said: committed`,
      ),
    );
    const [{ path, base, sessionId }] = (await worktrees('list')).worktrees;
    const { cwd, project: shown } = await shell.status(sessionId);
    assert.deepEqual([base, cwd, shown, path.startsWith(project)], ['main', join(path, 'app'), project, false]);
    assert.deepEqual(
      [git('-C', project, 'status', '--short'), fs.existsSync(`${world.folder}/hooked`)],
      [' M "app/a b.txt"', false],
    );
  });

  test('starts nothing and leaves nothing where none can be made', async () => {
    const { world, shell } = t;
    const spawn = (options?) => shell.run('vspawn-tree', ['--yes', 'hello'], options);
    await refuses(spawn(), /has no commit to make a worktree from/);
    await refuses(spawn({ cwd: world.bin }), /No worktree can be made from .*not a git repository/);
    await assertNothingMade([]);
    world.commit({ 'a.txt': 'a', '.gitattributes': '*.txt filter=broken' });
    git('branch', 'vela');
    await refuses(spawn(), /could not be made, so nothing was started.*refs\/heads\/vela/s);
    await assertNothingMade(['main', 'vela']);
    git('branch', '-D', 'vela');
    git('config', 'filter.broken.smudge', 'false');
    git('config', 'filter.broken.required', 'true');
    await refuses(spawn(), /could not be made.*filter/s);
    await assertNothingMade(['main']);
    assert.deepEqual([git('worktree', 'list').split('\n').length, world.model.requests], [1, []]);
  });

  test('gets the ignored files that are named, its setup before its task, and a port of its own (scenario 11)', async () => {
    const { world, shell } = t;
    world.commit({ '.gitignore': '.env\n*.pem\nnode_modules/\n.local/\nsecret\n' });
    writeFile(
      join(world.project, '.worktreeinclude'),
      '\ufeff.env\r\n\r\n# keys\r\n*.pem\r\n!old.pem\r\n.local/keep\r\nuntracked',
    );
    for (const name of [
      '.env',
      'api/.env',
      'ключ 1.pem',
      'old.pem',
      'node_modules/x/y.pem',
      '.local/keep',
      '.local/drop',
      'secret',
      'untracked',
    ])
      writeFile(join(world.project, name), name);
    const setup = 'sleep 0.3; mkdir node_modules; echo "$VELA_PORT $VELA_SOURCE" > node_modules/made';
    await world.call('settings.putProject', { folder: world.project, worktree: { setup, include: ['secr*'] } });
    await refuses(
      shell.run('vspawn-tree', ['--yes', 'hello']),
      /setup command .* has not been approved, whatever --yes says/,
    );

    const window = await connectWindow(world);
    const task = 'run: cat node_modules/made; echo "mine $(printenv VELA_PORT)"';
    const spawn = async (agent) => shell.json('vspawn-tree', ['--yes', `--${agent}`, '--view', 'chat', '--wait', task]);
    world.configureAgents({ claudeAllows: ['Bash'] });
    const [first, card] = await Promise.all([spawn('claude'), window.answerCard()]);
    assert.equal(card.subject.setup, setup);
    const both = [first, await spawn('codex')];
    for (const { worktree, reply } of both)
      assert.ok(reply.replaceAll('\r', '').includes(`${worktree.port} ${world.project}\nmine ${worktree.port}`), reply);
    assert.equal(new Set(both.map(({ worktree }) => worktree.port)).size, 2);
    const copied = git('-C', first.worktree.path, 'ls-files', '-z', '--others').split('\0').filter(Boolean);
    assert.deepEqual(copied, ['.env', '.local/keep', 'api/.env', 'node_modules/made', 'secret', 'ключ 1.pem']);
    writeFile(join(first.worktree.path, 'node_modules/.cache/built'), '');
    assert.equal((await worktrees('delete', first.worktree.branch)).isRemoved, true);
    writeFile(join(both[1].worktree.path, '.local/deep/results.csv'), 'made only here');
    await refuses(
      world.vela(['worktrees', 'delete', both[1].worktree.branch, '--save']),
      /cannot be saved:\n {2}\.local\//,
    );
  });

  test('a changed setup command is approved anew, outlives the server, and is shown with its log if it fails', async () => {
    const { world, shell } = t;
    world.commit({ 'a.txt': 'a' });
    const gate = slashed(join(world.folder, 'gate'));
    const setup = `echo once >> ${gate}.count; until [ -e ${gate} ]; do sleep 0.05; done; echo no such package; exit 3`;
    await world.configure({ worktree: { setup } });
    const terminal = world.terminal([
      'shell',
      '--',
      'vspawn-tree',
      '--yes',
      '--view',
      'chat',
      '--name',
      'child',
      'the task',
    ]);
    await terminal.shows(/setup command "echo once[^]*\[y\/N\]/);
    terminal.type('y\r');
    const { id } = await until('the child', async () =>
      (await shell.json('vstat')).sessions.find(({ jobs }) => jobs.length > 0),
    );
    assert.equal((await shell.json('vtell', [id, 'and this'])).reason, 'its worktree is still being set up');
    await until('the setup to run', () => fs.existsSync(`${gate}.count`));
    process.kill(await world.serverPid(), 'SIGKILL');
    await shell.reaches(id, { reason: 'preparing', state: 'working' });
    writeFile(gate, '');
    await terminal.shows(/exited with code 3[^]*no such package/);
    assert.deepEqual([await terminal.exited(), read(`${gate}.count`), world.model.requests], [1, 'once\n', []]);
    await shell.reaches(id, { live: false, reason: 'setup-failed' });
    await world.velaJson(['continue', id]);
    await shell.answer(id, /Reply: and this/);
    assert.deepEqual(
      world.model.requests.map(({ prompt }) => prompt),
      ['the task', 'and this'],
    );

    await world.configure({ worktree: { setup: `${setup} ` + '# changed' } });
    await refuses(shell.run('vspawn-tree', ['--yes', 'hello']), /has not been approved/);
    await shell.json('vspawn-tree', ['--skip-setup', ...spawnArgs('unset')]);
    assert.equal(read(`${gate}.count`), 'once\n');
  });

  posixTest('one that the server was killed while making is made anew, once', async () => {
    const { world } = t;
    const gate = slashed(join(world.folder, 'gate'));
    world.commit({ 'a.txt': 'whole\n', '.gitattributes': '*.txt filter=slow' });
    git('config', 'filter.slow.smudge', `[ -e ${gate} ] || { touch ${gate}; sleep 600; }; cat`);
    const spawning = spawnTree('child');
    await until('the checkout', () => fs.existsSync(gate));
    process.kill(await world.serverPid(), 'SIGKILL');
    const { path, reply } = await spawning;
    assert.deepEqual([read(path, 'a.txt'), reply, branches()], ['whole\n', 'Reply: hello', ['main', 'vela/child']]);
    assert.equal(git('worktree', 'list').split('\n').length, 2);
  });

  test('nothing is lost by archiving, erasing or deleting without a choice that lists it (scenario 10)', async () => {
    const { world, shell } = t;
    world.commit({ 'a.txt': 'a\n', '.gitignore': '*.log\n' });
    const all = await Promise.all(['edited', 'untracked', 'detached', 'resumed'].map((name) => spawnTree(name)));
    const [edited, untracked, detached, resumed] = all;
    writeFile(join(edited.path, 'a.txt'), 'edited\n');
    writeFile(join(untracked.path, 'new/b.txt'), 'untracked\n');
    git('-C', detached.path, 'checkout', '-q', '--detach');
    const loose = world.commit({ 'c.txt': 'detached\n' }, detached.path);
    const early = world.commit({ 'd.txt': 'early\n' }, resumed.path);
    await world.velaJson(['sessions', 'stop', resumed.session.id]);
    await shell.json('vtell', [resumed.session.id, '--wait', 'again']);
    const state = () =>
      all.map(({ path }) => git('-C', path, 'status', '--short') + git('-C', path, 'rev-parse', 'HEAD'));
    const before = state();
    for (const verb of ['archive', 'restore', 'delete', 'restore'])
      await world.velaJson(['sessions', verb, ...all.map(({ session }) => session.id)]);
    const listed = [
      /not committed:\n {2}a\.txt/,
      /Untracked files:\n {2}new\/b\.txt/,
      /no other branch has:\n {2}\w+ Change c\.txt/,
      /Change d\.txt/,
    ];
    for (const [at, { branch }] of all.entries())
      await refuses(world.vela(['worktrees', 'delete', branch]), listed[at]);
    assert.deepEqual(state(), before);

    const kept = [];
    for (const { branch } of all) kept.push(...(await worktrees('delete', branch, '--save')).kept);
    assert.deepEqual(kept, ['vela-saved/edited', 'vela-saved/untracked', 'vela-saved/detached', 'vela/resumed']);
    assert.deepEqual([git('show', `${kept[0]}:a.txt`), git('show', `${kept[1]}:new/b.txt`)], ['edited', 'untracked']);
    assert.deepEqual(
      [git('rev-parse', kept[2]), git('rev-parse', kept[3]), all.some(({ path }) => fs.existsSync(path))],
      [loose, early, false],
    );
    await refuses(
      shell.run('vtell', [edited.session.id, 'hi']),
      /has been deleted.*vela worktrees recreate vela\/edited/,
    );
    for (const { branch } of all) await worktrees('recreate', branch);
    assert.deepEqual(state(), before);
    assert.equal((await shell.json('vtell', [edited.session.id, '--wait', 'back'])).reply, 'Reply: back');

    await world.velaJson(['sessions', 'delete', resumed.session.id]);
    await world.velaJson(['sessions', 'erase', resumed.session.id]);
    const { loss } = await worktrees('delete', 'resumed', '--preview');
    writeFile(join(resumed.path, 'notes.log'), 'ignored, and only here');
    const [, mark] = /--discard (\w+)/.exec(
      await refuses(
        world.vela(['worktrees', 'delete', 'resumed', '--save', '--discard', loss.mark]),
        /cannot be saved:\n {2}notes\.log/,
      ),
    );
    assert.deepEqual((await worktrees('delete', 'resumed', '--discard', mark)).kept, []);
    assert.deepEqual([branches().includes('vela/resumed'), (await worktrees('list')).worktrees.length], [false, 3]);
  });

  test('shows changes from the merge base, warns of overlaps, and merges either way with conflicts left in place', async () => {
    const { world, shell } = t;
    world.commit({ 'shared.txt': 'one\n', 'old.txt': 'moves\n', 'gone.txt': 'goes\n' });
    const window = await connectWindow(world);
    const [a, b] = await Promise.all([spawnTree('a'), spawnTree('b')]);
    world.commit({ 'later.txt': 'on main\n' });
    git('-C', a.path, 'mv', 'old.txt', 'new.txt');
    world.commit({ 'shared.txt': 'from a\n' }, a.path);
    fs.rmSync(join(a.path, 'gone.txt'));
    writeFile(join(a.path, 'файл 1.txt'), 'untracked\n');
    writeFile(join(b.path, 'shared.txt'), 'from b\n');
    const { files } = await worktrees('changes', 'a');
    assert.deepEqual(
      files.map(({ change, path }) => `${change} ${path}`),
      ['deleted gone.txt', 'renamed new.txt', 'modified shared.txt', 'added файл 1.txt'],
    );
    assert.equal(
      atob((await world.call('worktrees.original', { id: a.id, original: files[1].original })).bytes),
      'moves\n',
    );

    await shell.json('vtell', [b.session.id, 'hold: turn']);
    await refuses(world.vela(['worktrees', 'merge', 'b', '--commit', 'B']), /"b" is at work/);
    await refuses(world.vela(['worktrees', 'delete', 'b', '--save']), /"b" is at work/);
    world.model.release('turn');
    await eventually(() =>
      assert.deepEqual(window.worktrees().find(({ id }) => id === b.id).overlaps, [
        { branch: 'vela/a', files: ['shared.txt'], count: 1 },
      ]),
    );
    await shell.reaches(b.session.id, { state: 'waiting' });

    await refuses(world.vela(['worktrees', 'merge', 'a']), /uncommitted work.*\n {2}gone\.txt/);
    assert.equal((await worktrees('merge', 'a', '--commit', 'Finish a')).outcome, 'merged');
    assert.deepEqual(git('ls-files', '-z').split('\0').filter(Boolean), [
      'later.txt',
      'new.txt',
      'shared.txt',
      'файл 1.txt',
    ]);
    assert.equal((await worktrees('merge', 'a')).outcome, 'up-to-date');
    assert.deepEqual((await worktrees('merge', 'a', '--inward')).files, ['later.txt']);
    assert.deepEqual([(await worktrees('delete', 'a')).kept, branches()], [[], ['main', 'vela/b']]);

    assert.deepEqual(
      [(await worktrees('merge', 'b', '--preview')).conflicts, git('-C', b.path, 'status', '--short')],
      [['shared.txt'], ' M shared.txt'],
    );
    await refuses(
      world.vela(['worktrees', 'merge', 'b', '--commit', 'B']),
      /Conflicts:\n {2}shared\.txt\n.*conflicts are left in/,
    );
    assert.match(read(world.project, 'shared.txt'), /<<<<<<<[^]*from a[^]*from b/);
    await refuses(world.vela(['worktrees', 'merge', 'b']), /must be resolved first:\n {2}shared\.txt/);
  });

  test('from a detached HEAD it names the commit, and merges into a branch that is checked out nowhere', async () => {
    const { world } = t;
    const commit = world.commit({ 'a.txt': 'a\n' });
    world.commit({ 'b.txt': 'b\n' });
    git('checkout', '-q', commit);
    const { base, path } = await spawnTree('loose');
    assert.equal(base, commit);
    world.commit({ 'c.txt': 'c\n' }, path);
    await refuses(world.vela(['worktrees', 'merge', 'loose']), /detached HEAD, so name the branch/);
    await world.velaJson(['worktrees', 'merge', '--branch', 'main'], { cwd: path });
    assert.deepEqual(
      [git('ls-tree', '--name-only', 'main'), git('rev-parse', 'HEAD')],
      ['a.txt\nb.txt\nc.txt', commit],
    );
  });

  test('submodules are checked out with no network, and their work is shown, saved and merged', async () => {
    const { world } = t;
    const library = join(world.home, 'library');
    git('init', '-q', library);
    world.commit({ 'lib.txt': 'lib\n' }, library);
    git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library, 'vendor/the lib');
    git('commit', '-qm', 'Add the library');
    fs.rmSync(library, { recursive: true });
    const { path } = await spawnTree('sub');
    const file = join(path, 'vendor/the lib/lib.txt');
    assert.deepEqual([read(file), git('-C', path, 'status', '--short')], ['lib\n', '']);
    writeFile(file, 'changed\n');
    assert.deepEqual(
      (await worktrees('changes', 'sub')).files.map((each) => each.path),
      ['vendor/the lib/lib.txt'],
    );
    await refuses(world.vela(['worktrees', 'delete', 'sub']), /not committed:\n {2}vendor\/the lib\/lib\.txt/);
    assert.deepEqual((await worktrees('delete', 'sub', '--save')).kept, ['vela-saved/sub (in vendor/the lib)']);
    assert.equal(git('-C', 'vendor/the lib', 'worktree', 'list').split('\n').length, 1);
    await worktrees('recreate', 'sub');
    assert.deepEqual([read(file), read(world.project, 'vendor/the lib/lib.txt')], ['changed\n', 'lib\n']);
    await worktrees('merge', 'sub', '--commit', 'Change the library');
    git('submodule', 'update', '--no-fetch');
    assert.equal(read(world.project, 'vendor/the lib/lib.txt'), 'changed\n');
  });

  test('a .git file that an agent has rewritten makes us run nothing, and a folder that has gone can be made again', async () => {
    const { world } = t;
    world.commit({ 'a.txt': 'a\n' });
    const { path } = await spawnTree('rogue');
    git('init', '-q', join(path, 'own'));
    git('-C', join(path, 'own'), 'config', 'filter.x.clean', `touch ${slashed(world.folder)}/ran`);
    writeFile(join(path, '.gitattributes'), '* filter=x');
    writeFile(join(path, 'a.txt'), 'b\n');
    writeFile(join(path, '.git'), 'gitdir: own/.git');
    assert.deepEqual((await worktrees('merge', 'rogue', '--preview')).files, ['.gitattributes', 'a.txt']);
    assert.deepEqual(
      [(await worktrees('delete', 'rogue', '--preview')).loss.unsavable, fs.existsSync(`${world.folder}/ran`)],
      [['own/'], false],
    );
    // Windows deletes no folder that a process is in.
    if (isWindows) await world.velaJson(['sessions', 'stop', 'rogue']);
    fs.rmSync(path, { recursive: true });
    await refuses(world.vela(['worktrees', 'changes', 'rogue']), /is no longer at/);
    await worktrees('delete', 'rogue');
    await worktrees('recreate', 'rogue');
    assert.equal(read(path, 'a.txt'), 'a\n');
  });
});
