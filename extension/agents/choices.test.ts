import assert from 'node:assert/strict';
import { listed } from './choices';

suite("an agent's listing", () => {
  test("reads the same with Windows' line ends and with colour", () => {
    for (const listing of ['a/one\nb/two\n', 'a/one\r\nb/two\r\n', '\x1b[1ma/one\x1b[0m\r\nnot one\r\nb/two'])
      assert.deepEqual(listed(listing, /^(\S+)\/(\S+)$/), ['a/one', 'b/two']);
  });
});
