import assert from 'node:assert/strict';
import fc from 'fast-check';
import { holds } from '../../test/support/checks';
import { SequenceSplitter, withoutQueries } from './outputFilter';
import { Screen } from './screen';

const QUERIES = [
  '\x1b[c',
  '\x1b[>0q',
  '\x1b[6n',
  '\x1b[?u',
  '\x1b[?2026$p',
  '\x1b]10;?\x1b\\',
  '\x1b]11;?\x07',
  '\x1b]52;c;?\x07',
  '\x1b]7501;?\x1b\\',
  '\x1b[18t',
  '\x1bP+q544e\x1b\\',
];
const DRAWING = [
  'plain',
  'é你\r\n',
  '\x1b[31m',
  '\x1b[2;3H',
  '\x1b[>1u',
  '\x1b[?1049h',
  '\x1b]0;what?\x07',
  '\x1b]8;;http://a/?\x1b\\',
  '\x1b(B',
  '\x1b7',
  '\x1b[2 q',
];

async function screenAfter(...pieces) {
  const screen = new Screen({ cols: 40, rows: 5 }, true);
  const seen = { replies: [], output: '' };
  screen.replies.subscribe((reply) => seen.replies.push(reply));
  screen.output.subscribe((data) => (seen.output += data));
  for (const piece of pieces) await new Promise<void>((resolve) => screen.write(piece, resolve));
  return { screen, ...seen };
}

suite("the runner's screen", () => {
  test('terminals get all but the queries, in whole sequences, wherever the output is cut', () =>
    holds(
      fc.property(fc.array(fc.constantFrom(...QUERIES, ...DRAWING), { maxLength: 6 }), (parts) => {
        const all = parts.join('');
        const edges = parts.map((_, index) => parts.slice(0, index + 1).join('').length);
        for (let cut = 0; cut <= all.length; cut++) {
          const splitter = new SequenceSplitter();
          const pieces = [all.slice(0, cut), all.slice(cut)].map((piece) => splitter.push(piece));
          assert.equal(pieces.map(withoutQueries).join(''), parts.filter((part) => DRAWING.includes(part)).join(''));
          const within = parts[edges.findIndex((edge) => edge > pieces[0].length)];
          assert.ok(pieces[0] === '' || edges.includes(pieces[0].length) || !within.startsWith('\x1b'));
        }
      }),
    ));

  test('answers each query once, with the keyboard flags and colours in force', async () => {
    const { replies, output } = await screenAfter(
      '\x1b[>5u\x1b[?u\x1b[<u\x1b[',
      '?u\x1b]11;?\x07\x1b]7501;?\x1b\\ab\x1b[6n',
    );
    assert.deepEqual(replies, [
      '\x1b[?5u',
      '\x1b[?0u',
      '\x1b]11;rgb:ffff/ffff/ffff\x1b\\',
      '\x1b]7501;?\x1b\\',
      '\x1b[1;3R',
    ]);
    assert.equal(output, '\x1b[>5u\x1b[<uab');
  });

  test("a snapshot restores the text, each screen's keyboard flags and the mouse's encoding", async () => {
    const { screen } = await screenAfter('main\x1b[>1u\x1b[?1049h\x1b[Halternate\x1b[>7u\x1b[?1003;1006h\x1b[?25l');
    const restored = await screenAfter(screen.snapshot(), '\x1b[?u\x1b[?1006$p\x1b[?25$p');
    assert.equal(restored.screen.lastWords(5), 'alternate');
    assert.deepEqual(restored.replies, ['\x1b[?7u', '\x1b[?1006;1$y', '\x1b[?25;2$y']);
    const back = await screenAfter(screen.snapshot(), '\x1b[?1049l\x1b[?u');
    assert.deepEqual([back.screen.lastWords(5), back.replies], ['main', ['\x1b[?1u']]);
  });
});
