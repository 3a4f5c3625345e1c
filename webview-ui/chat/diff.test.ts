import assert from 'node:assert/strict';
import { readDiff } from './diff';

const check = (input, expected) =>
  assert.deepEqual(
    readDiff(input)?.lines.map(({ kind, text, number }) => [kind, text, number ?? []].flat()),
    expected,
  );

suite("a tool's input as a diff", () => {
  test('with no hunk it is none', () => check('echo @@\n+1', undefined));

  test('lines are numbered where the hunk says from where', () =>
    check('a.ts\n@@ -7,2 +9,2 @@\n same\n-old\n+new\n@@\n+more\n', [
      ['hunk', '@@ -7,2 +9,2 @@'],
      ['same', 'same', 9],
      ['removed', 'old', 8],
      ['added', 'new', 10],
      ['hunk', '@@'],
      ['added', 'more'],
    ]));

  test('a command that only looks like one loses no line', () =>
    check('cat <<E\n-first\n@@\nE\nrm -r b', [
      ['note', '-first'],
      ['hunk', '@@'],
      ['note', 'E'],
      ['note', 'rm -r b'],
    ]));
});
