import assert from 'node:assert/strict';
import fc from 'fast-check';
import { holds } from '../../test/support/checks';
import { maskCredentials } from './credentials';
import { compact, oneLine, plainText } from './plainText';

suite('text for a terminal', () => {
  test('keeps the words and drops the sequences', () =>
    assert.equal(
      plainText('\x1b[31mred\x1b[0m\r\n\x1b]52;c;aGk=\x07\x1b]8;;http://x\x1b\\link\x9b\ttab\x07'),
      'red\nlink\ttab',
    ));

  test('never holds a control character but tab and newline', () =>
    holds(
      fc.property(
        fc.string({ unit: fc.constantFrom(...'\x1b[]P\\;0m\x07\r\n\x9b\x00aя') }),
        (text) => !/[^\P{Cc}\n\t]/u.test(plainText(text)),
      ),
    ));

  test('a count is rounded before its unit is chosen', () =>
    assert.deepEqual([950, 12_345, 999_600].map(compact), ['950', '12.3k', '1M']));

  test('a line is cut between characters', () => assert.equal(oneLine('  a\n\nb 😀😀😀', 6), 'a b…'));
});

suite('masking', () => {
  // Built from parts, so that no scanner takes this file for a leak.
  const filler = (length) => 'a1B2'.repeat(30).slice(0, length);
  const key = (edge) => `-----${edge} RSA PRIVATE ${'KEY'}-----`;

  test('hides well-known credentials', () => {
    for (const secret of [
      `sk-ant-api03-${filler(80)}`,
      `ghp_${filler(36)}`,
      `AKIA${'A1'.repeat(8)}`,
      `xoxb-${filler(30)}`,
      `AIza${filler(35)}`,
      `eyJ${filler(20)}.eyJ${filler(20)}.${filler(20)}`,
    ])
      assert.equal(maskCredentials(`KEY="${secret}" next`), 'KEY="[masked]" next');
    assert.equal(maskCredentials(`Authorization: Bearer ${filler(30)}`), 'Authorization: Bearer [masked]');
    assert.equal(maskCredentials('postgres://app:hunter2@db:5432/x'), 'postgres://app:[masked]@db:5432/x');
    assert.equal(
      maskCredentials(`${key('BEGIN')}\n${filler(64)}\n${key('END')}`),
      `${key('BEGIN')}\n[masked]\n${key('END')}`,
    );
  });

  test('leaves code, hashes and addresses alone', () => {
    const text = `task-${filler(40)} commit ${'9f'.repeat(20)} http://localhost:3000/a@b git@host:repo sk-short pem.startsWith('${key('BEGIN')}') is true`;
    assert.equal(maskCredentials(text), text);
  });
});
