import assert from 'node:assert/strict';
import { commandOptions, complete, fileOption, wordAt } from './completion';

/** `|` is the caret. */
const wordIn = (marked) => wordAt(marked.replace('|', ''), marked.indexOf('|'));
const AGENTS = ['/compact', '/resume', '/btw-old', '/mcp', '$review'].map((name) => ({ name, description: 'theirs' }));
const offered = (typed) => commandOptions(typed, AGENTS).map(({ id }) => id);

suite('completion in a chat', () => {
  test('a file or skill counts at the start of any word, and a command only at the very start', () => {
    const typed = ['/co|', 'see @sr|c', 'a\n$re|', 'a /co|', 'me@ho|', '!echo $HO|', '@a |', '|@a'].map(wordIn);
    assert.deepEqual(
      typed.map((word) => word?.typed),
      ['/co', '@sr', '$re', ...Array(5).fill(undefined)],
    );
  });

  test("commands that begin with the letters come first, and ours hide an agent's of the same name", () => {
    assert.deepEqual(offered('/m'), ['/mcp', '/resume', '/compact']);
    assert.deepEqual(offered('$'), ['$review']);
    assert.deepEqual(
      commandOptions('/resume', AGENTS).map(({ description }) => description),
      ['Pick an earlier session'],
    );
  });

  test('the whole word is replaced, and a path with a space is quoted', () => {
    assert.deepEqual(complete('see @sr now', wordIn('see @s|r now'), fileOption('src/a b.ts')), {
      text: 'see @"src/a b.ts" now',
      caret: 18,
    });
  });
});
