import assert from 'node:assert/strict';
import fc from 'fast-check';
import { holds } from '../../test/support/checks';
import { openCopies } from '../../test/support/copies';
import { claudeTranscript } from '../../test/support/transcripts';
import { Matcher, positionsOf } from './matches';
import { parseQuery } from './query';

const WORDS = ['red', 'reef', 'green', 'blue', 'ёж', '失败'];
const messagesOf = fc.array(fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 4 }), {
  minLength: 1,
  maxLength: 4,
});
const CORPUS = fc.sample(messagesOf, { seed: 1, numRuns: 30 });

// The reference: each generated query carries its text and a plain test of a list of messages, each a list of words.
const inSome = (test) => (messages) => messages.some(test);
const word = fc.constantFrom(...WORDS);
const { query: queries } = fc.letrec<any>((tie) => ({
  term: fc.oneof(
    word.map((each) => ({ text: each.toUpperCase(), holds: inSome((words) => words.includes(each)) })),
    fc.constant({ text: 're*', holds: inSome((words) => words.some((each) => each.startsWith('re'))) }),
    fc.tuple(word, word).map(([a, b]) => ({
      text: `"${a} ${b}"`,
      holds: inSome((words) => ` ${words.join(' ')} `.includes(` ${a} ${b} `)),
    })),
  ),
  operand: fc.oneof(
    { maxDepth: 2 },
    tie('term'),
    tie('term'),
    tie('query').map((inner: any) => ({ ...inner, text: `(${inner.text})` })),
  ),
  factor: fc
    .tuple(fc.nat(3), tie('operand'))
    .map(([pick, inner]: any) =>
      pick ? inner : { text: `NOT ${inner.text}`, holds: (messages) => !inner.holds(messages) },
    ),
  all: fc
    .tuple(fc.array(tie('factor'), { minLength: 1, maxLength: 3 }), fc.constantFrom(' ', ' AND '))
    .map(([parts, joint]: any) => ({
      text: parts.map(({ text }) => text).join(joint),
      holds: (messages) => parts.every((part) => part.holds(messages)),
    })),
  query: fc.array(tie('all'), { minLength: 1, maxLength: 2 }).map((parts: any) => ({
    text: parts.map(({ text }) => text).join(' OR '),
    holds: (messages) => parts.some((part) => part.holds(messages)),
  })),
}));

suite('queries', () => {
  let copies;
  const matcher = () => new Matcher(copies.words);
  async function add(...messages) {
    const read = copies.follow('claude', claudeTranscript(copies.folder, '/p').add(...messages).path);
    await read.sync();
    return read.number;
  }
  setup(async () => (copies = await openCopies({ shardLength: 200 })));
  teardown(() => copies.close());

  test('match what a plain reference matches, in messages and in whole conversations, across shards', async () => {
    for (const messages of CORPUS) await add(...messages.map((words) => words.join(' ')));
    assert.ok(copies.words.shards.length > 3);
    await holds(
      fc.asyncProperty(queries, async ({ text, holds: isMatch }: any) => {
        const found = (await matcher().inMessages(parseQuery(text))).flatMap((match) =>
          positionsOf(match).talk.map((position) => [match.conversation, position]),
        );
        assert.deepEqual(
          found,
          CORPUS.flatMap((messages, index) =>
            messages.flatMap((words, position) => (isMatch([words]) ? [[index + 1, position]] : [])),
          ),
        );
        // A conversation that matches only by what it lacks has nothing to show.
        if (isMatch([])) return;
        const whole = (await matcher().inConversations(parseQuery(text))).map(({ conversation }) => conversation);
        assert.deepEqual(
          whole.sort((a, b) => a - b),
          CORPUS.flatMap((messages, index) => (isMatch(messages) ? index + 1 : [])),
        );
      }),
    );
  });

  test('are never a syntax error, however they are punctuated', async () => {
    await add('red green');
    const pieces = fc.constantFrom(
      ...'"()*-:^+{},\'\\ \0.',
      ' ',
      'NOT',
      'AND',
      'OR',
      'NEAR',
      'red',
      'words:',
      '库',
      '\ud800',
      '('.repeat(150),
      ')'.repeat(150),
      ' (a OR b NOT '.repeat(40),
    );
    await holds(
      fc.asyncProperty(
        fc.oneof(fc.string({ unit: pieces, maxLength: 14, size: 'max' }), fc.string({ unit: 'binary' })),
        async (text) => {
          const query = text.split(/[ab] /).length > 100 ? undefined : parseQuery(text);
          if (query) await Promise.all([matcher().inMessages(query), matcher().inConversations(query)]);
        },
      ),
      1500,
    );
  });

  test('ignore case and punctuation in every script, and see the parts of names (scenario 15)', async () => {
    const cases: [string, string[], string[]][] = [
      ['连接数据库失败了，使用React组件。', ['失败', '数据库', 'react', '库', '"使用 react"'], ['库数']],
      ['データベースに接続', ['データ', '接続', 'ﾃﾞｰﾀ'], ['続接']],
      ['ОШИБКА ещё Й', ['ошибка', 'еще', 'ошиб*', 'и\u0306'], ['ошибк', 'и']],
      ['Straße ΟΔΟΣ Café İzmir', ['STRASSE', 'οδος', 'οδοσ', 'cafe', 'cafe\u0301', 'izmir'], []],
      ['नमस्ते दुनिया', ['नमस्ते'], ['नम']],
      [
        'getUserName parseHTTPResponse',
        ['getusername', 'user', 'UserName', 'get_user_name', 'http', 'getUser*'],
        ['"name parse"', 'ser'],
      ],
      ['max_retry_count', ['retry', 'maxRetryCount'], ['"max count"']],
      [
        'call foo.bar(1) in src/core/db.ts --force-with-lease',
        ['foo.bar()', 'core/db.ts', '--force-with-lease', '"foo bar', 'bar(1)', '(foo', 'call )'],
        ['bar.foo'],
      ],
      ['\x1b[31merror\x1b[0m\0here', ['error', 'here'], ['31merror']],
      ['this or that, and not', ['or', 'OR', 'that AND', 'and NOT'], ['this NOT that']],
    ];
    for (const [text, matching, others] of cases) {
      const number = await add(text);
      for (const query of [...matching, ...others]) {
        const isFound = (await matcher().inMessages(parseQuery(query))).some(
          ({ conversation }) => conversation === number,
        );
        assert.equal(isFound, matching.includes(query), `${query} in ${text}`);
      }
    }
  });
});
