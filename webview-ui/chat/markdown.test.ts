import assert from 'node:assert/strict';
import { MarkdownBlocks } from './markdown';

const whole = (text) => new MarkdownBlocks().render(text, false);
const attributesOfLink = (target) => /<a ([^>]*)>/.exec(whole(`[x](${target})`).join(''))?.[1];

const SAMPLE = `# Title

A paragraph\r\nof two lines, with [a link][later].

1. One

2. Two
   - nested

\`\`\`ts
const a = 1;

const b = 2;
\`\`\`

Heading
---

| a | b |
|---|--:|
| 1 | 2 |

> Quoted

    indented

    code

The end.
`;

suite('Markdown in a chat', () => {
  test('a text that streams shows at each step what it would if it came whole', () => {
    for (const step of [1, 2, 7, 50]) {
      const blocks = new MarkdownBlocks();
      for (let end = 0; end <= SAMPLE.length; end += step)
        assert.deepEqual(blocks.render(SAMPLE.slice(0, end), true), whole(SAMPLE.slice(0, end)));
    }
  });

  test('a link that is defined further down resolves once the text is whole', () => {
    const blocks = new MarkdownBlocks();
    const text = `${SAMPLE}\n[later]: https://example.invalid/\n`;
    blocks.render(SAMPLE, true);
    assert.match(blocks.render(text, false)[1], /<a href="https:\/\/example.invalid\/"/);
  });

  test('a text that is replaced leaves nothing of the old one', () => {
    const blocks = new MarkdownBlocks();
    blocks.render(SAMPLE, true);
    assert.deepEqual(blocks.render('Other', true), ['<p>Other</p>\n']);
  });

  test('HTML stays text, in prose and in code of any language or length', () => {
    const tag = '<img src=x onerror=alert(1)>';
    const fenced = (language, code) => `\`\`\`${language}\n${code}\n\`\`\``;
    const texts = [
      tag,
      `![a](https://example.invalid/a.png)`,
      fenced(tag, ''),
      fenced('ts', `${'1;\n'.repeat(20_000)}${tag}`),
    ];
    for (const text of [...texts, ...['', 'html', 'unknown'].map((language) => fenced(language, tag))])
      assert.doesNotMatch(whole(text).join(''), /<img/);
  });

  test('only a web link has an address, a path opens as a file, and anything else is no link', () => {
    assert.equal(attributesOfLink('https://a.invalid/'), 'href="https://a.invalid/" title="https://a.invalid/"');
    for (const path of ['src/a.ts', '/src/a.ts:12:3', 'C:/src/a.ts', 'a.ts#L4'])
      assert.equal(attributesOfLink(path), `role="link" tabindex="0" data-file="${path}" title="${path}"`);
    for (const other of ['javascript:alert(1)', 'command:quit', 'vscode://a/b', 'data:text/html,a', '//host/a', '#top'])
      assert.equal(attributesOfLink(other), undefined, other);
  });
});
