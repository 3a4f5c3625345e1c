import assert from 'node:assert/strict';
import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { commands } from '../../extension/commands';
import { parseArguments } from '../../extension/commands/syntax';
import { writeFile } from '../support/files';
import { runProgram } from '../support/programs';
import { isWindows, posixTest } from '../support/system';
import { useWorld } from '../support/world';

const CALLS = { vspawn: ['a task'], vopen: ['a.md'], vrefer: ['--list'], vsearch: ['word'], vstat: [] };

function assertFails({ code, out, err }, expectedCode, message) {
  assert.match(err, message);
  assert.deepEqual([code, out], [expectedCode, '']);
}

suite('what a command says when it cannot go on', () => {
  const t = useWorld('all');
  const outside = (name, args, env = {}) =>
    runProgram(join(t.world.paths.bin, name), args, { env: { ...t.world.env, ...env }, cwd: t.world.project });

  test('outside a session it points to vela shell, and --help still works', async () => {
    for (const [name, args] of Object.entries(CALLS)) {
      assertFails(await outside(name, args), 1, new RegExp(`^${name}: not inside a VelaTerm session.*"vela shell"`));
      const help = await outside(name, ['--help']);
      assert.match(help.out, new RegExp(`^Usage: ${name} [^]*--json[^]*Examples:\n  ${name}`));
      assert.deepEqual(await t.shell.run(name, ['--help']), help);
    }
  });

  test('a session that has ended, or a wrong token, is no session', async () => {
    for (const VELA_SESSION of ['gone', t.shell.id])
      assertFails(
        await outside('vstat', [], { VELA_SESSION, VELA_TOKEN: 'wrong' }),
        1,
        /not inside a VelaTerm session.*vela shell/,
      );
  });

  test('an unknown or ambiguous reference lists the way on', async () => {
    const twins = [await t.world.shell('Twin one'), await t.world.shell('Twin two')];
    const ways = (reference) => [
      t.shell.run('vstat', [reference]),
      t.shell.run('vrefer', [reference]),
      t.shell.run('vsearch', ['word', '--session', reference]),
      t.world.vela(['continue', reference]),
      t.world.vela(['sessions', 'stop', reference]),
    ];
    for (const result of await Promise.all(ways('nobody')))
      assertFails(result, 1, /No session matches "nobody". List them with "vrefer --list"/);
    for (const result of await Promise.all(ways('TWIN'))) {
      assertFails(result, 1, /"TWIN" matches several sessions. Use one of these ids/);
      for (const { id } of twins) assert.ok(result.err.includes(`\n  ${id.slice(0, 8)}  shell  Twin`));
    }
    assertFails(await t.shell.run('vrefer', ['@parent']), 1, /has no parent/);
    assertFails(await t.shell.run('vrefer', ['twin one']), 1, /is a plain shell, which has no conversation/);
    assertFails(await t.world.vela(['continue']), 1, /no agent session in .* Start one with "vela new"/);
    assertFails(await t.shell.run('vstat', ['\x1b]0;x\x07']), 1, /^[^\x1b]*$/);
  });

  test('bad usage exits 2, and an unknown option suggests quoting', async () => {
    for (const name of Object.keys(CALLS))
      assertFails(await t.shell.run(name, ['x', '--force']), 2, /unknown option '--force'.*quote the text/);
    const cases: [string, string[], RegExp][] = [
      ['vstat', ['--timeout', '301'], /--timeout must be a whole number from 0 to 300/],
      ['vstat', ['a', 'b'], /too many arguments/],
      ['vrefer', [], /name one session, or pass --list/],
      ['vrefer', ['x', '--last', 'few'], /--last must be a whole number, 1 or more/],
      ['vrefer', ['x', '--range', '5'], /--range must be A:B/],
      ['vrefer', ['x', '--range', '5:2'], /begins at 5, after its end/],
      ['vsearch', [], /missing required argument/],
      ['vsearch', ['x', '--limit', '0'], /--limit must be/],
      ['vspawn', ['x', '--view', 'wide'], /--view must be terminal or chat/],
      ['vela', ['new', '--force'], /unknown option[^]*quote the text/],
      ['vela', ['sessions', 'explode'], /unknown command/],
    ];
    for (const [name, args, message] of cases) assertFails(await t.shell.run(name, args), 2, message);
    assertFails(await t.world.vela(['contineu']), 1, /neither a path nor a subcommand/);
  });

  test('a data folder that cannot be written is named, with VELA_HOME as the way out', async () => {
    const { world } = t;
    const readOnly = join(world.folder, 'read-only');
    mkdirSync(readOnly, { mode: 0o500 });
    const blockedStore = join(world.folder, 'blocked');
    mkdirSync(join(blockedStore, 'store.db'), { recursive: true });
    // Root may write anywhere that can be written at all.
    const denied = process.getuid?.() === 0 ? '/sys/vela' : join(readOnly, 'vela');
    const underFile = join(writeFile(join(world.folder, 'a file'), ''), 'vela');
    for (const VELA_HOME of [underFile, blockedStore, ...(isWindows ? [] : [denied])]) {
      const results = await Promise.all(
        [['shell', '--', 'vstat'], ['new'], ['continue'], ['doctor'], ['stop']].map((args) =>
          world.vela(args, { env: { VELA_HOME } }),
        ),
      );
      const message = `Cannot write to the data folder ${VELA_HOME.replaceAll('\\', '.')} \\(.*E[A-Z]+.*set VELA_HOME`;
      for (const result of results) assertFails(result, 1, new RegExp(message));
      assert.match((await world.vela(['serve'], { env: { VELA_HOME } })).err, /Cannot write to the data folder/);
      assert.match((await world.vela(['doctor', '--help'], { env: { VELA_HOME } })).out, /^Usage: vela doctor/);
    }
  });

  posixTest('the data folder is private, even one that was made by someone else', async () => {
    const VELA_HOME = join(t.world.folder, 'open');
    mkdirSync(VELA_HOME);
    chmodSync(VELA_HOME, 0o755);
    await t.world.velaJson(['doctor'], { env: { VELA_HOME } });
    assert.deepEqual(
      [VELA_HOME, t.world.paths.home, t.world.paths.store].map((path) => statSync(path).mode & 0o777),
      [0o700, 0o700, 0o600],
    );
  });

  test('every example in the help parses', async () => {
    for (const command of commands)
      for (const example of command.examples) {
        const { out } = await t.shell.run('sh', [], {
          input: `printf '%s\\0' ${example.replace(/^.* \| | < \S+$/, '')}`,
        });
        assert.ok(
          'input' in parseArguments(command, out.split('\0').slice(command.name.split(' ').length, -1)),
          example,
        );
      }
  });
});
