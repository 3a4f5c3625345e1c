import assert from 'node:assert/strict';
import { ChatLog, MAX_OUTPUT_LENGTH } from './chatLog';

suite("a chat's log", () => {
  const tool = (id, changes = {}) =>
    ({ id, kind: 'tool', title: '', input: '', text: '', status: 'done', controls: [], ...changes }) as any;

  test('endless output keeps its head and its tail, within a bound', () => {
    const log = new ChatLog(0);
    log.put(tool('t'));
    for (let line = 0; line < 100_000; line++) log.append('t', `line ${line}\n`);
    const { text } = log.get('t');
    assert.ok(text.length <= MAX_OUTPUT_LENGTH);
    assert.match(text, /^line 0\n[^]*left out[^]*line 99999\n$/);
  });

  test('a long log gives way to the store, but for what can still be stopped', () => {
    const log = new ChatLog(7);
    const server = tool('server', { controls: ['stop'] });
    log.put(server);
    log.trimTo(8);
    assert.equal((log.whole as any).from, 7);
    for (let index = 0; index < 500; index++) log.put(tool(`t${index}`));
    log.trimTo(508);
    assert.deepEqual(log.whole, { type: 'reset', from: 508, items: [server], state: log.state });
  });

  test('a card is answered once, and only with one of its choices', () => {
    const log = new ChatLog(0);
    const answers = [];
    log.ask({ id: 'c', choices: [{ id: 'allow' }, { id: 'deny' }] } as any, ({ choice }) => answers.push(choice));
    for (const choice of ['always', 'deny', 'allow']) log.answer({ card: 'c', choice });
    assert.deepEqual([answers, log.state.cards], [['deny'], []]);
  });
});
