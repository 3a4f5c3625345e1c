import assert from 'node:assert/strict';
import { outputText } from './outputText';

suite("a job's output", () => {
  test('a line that is drawn over counts once, and a last escape code draws over nothing', () =>
    assert.equal(
      outputText(Buffer.from('1%\r100%\r\x1b[?25h\n\x1b[31mfailed\r\x1b[m\nend\r\n')),
      '100%\nfailed\nend\n',
    ));
});
