import assert from 'node:assert/strict';
import { rankPaths } from './rankPaths';

const PATHS = ['retry/index.ts', 'src/autoRetry.ts', 'src/deep/retry.ts', 'r/e/t/r/y', 'src/Retry.ts', 'README.md'];

suite('files for @', () => {
  test('a name that begins with the letters comes before one that has them, a folder, and scattered letters', () =>
    assert.deepEqual(rankPaths(PATHS, 'retry', 10), [
      'src/Retry.ts',
      'src/deep/retry.ts',
      'src/autoRetry.ts',
      'retry/index.ts',
      'r/e/t/r/y',
    ]));

  test('with no letters, the shortest', () => assert.deepEqual(rankPaths(PATHS, '', 2), ['r/e/t/r/y', 'README.md']));
});
