import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { isWindows } from '../../test/support/system';
import { killTree } from './killTree';
import { lineage, parseListing, parseProcStat, pidExists } from './processes';

suite('processes', () => {
  test('a name with spaces and brackets does not shift the fields of /proc/<pid>/stat', () =>
    assert.deepEqual(parseProcStat('42 (a) S (b) S 7 42 42 34816 1 0 0 0 0 0 0 0 0 0 20 0 1 0 9001 0'), {
      pid: 42,
      parentPid: 7,
      terminal: '34816',
      started: '9001',
    }));

  test('the listings of macOS and Windows are read, without zombies', () =>
    assert.deepEqual(
      parseListing(
        '    1     0 Ss   ??       Sat Jan  2 09:00:00 2027\n  7 1 Z ?? Sat\n  501 1 S+ ttys001  Sat Jan  2 09:01:00 2027  \n88 4 R ? 639\r\n',
      ),
      [
        { pid: 1, parentPid: 0, terminal: null, started: 'Sat Jan  2 09:00:00 2027' },
        { pid: 501, parentPid: 1, terminal: 'ttys001', started: 'Sat Jan  2 09:01:00 2027' },
        { pid: 88, parentPid: 4, terminal: null, started: '639' },
      ],
    ));

  test('a process that cannot be killed is named, and a reused pid is left alone', async () => {
    const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60_000)']);
    const [root] = await lineage(child.pid);
    const mark = `MARK=${randomUUID()}`;
    assert.deepEqual(await killTree({ root: { ...root, started: 'earlier' }, mark }), []);
    assert.ok(pidExists(child.pid));
    const refuse = () => assert.fail('EPERM');
    assert.deepEqual(await killTree({ root, mark }, { graceMs: 0, send: refuse }), [child.pid]);
    const exit = once(child, 'exit');
    assert.deepEqual(await killTree({ root, mark }), []);
    assert.deepEqual(await exit, isWindows ? [1, null] : [null, 'SIGTERM']);
  });
});
