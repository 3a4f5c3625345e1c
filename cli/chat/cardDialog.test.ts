import assert from 'node:assert/strict';
import { CardDialog } from './cardDialog';

suite('a card at a terminal', () => {
  const choices = ['allow', 'deny'].map((id) => ({ id, label: id }));
  const take = (line, takesFeedback) =>
    new CardDialog({ id: 'c', questions: [], choices, takesFeedback } as any).take(line);

  test('words after a number answer it only where they reach the agent', () =>
    assert.deepEqual(
      [take('1 more thing', true), take('2 files are wrong', false), take('2 not that', true), take('2', false)],
      [
        undefined,
        undefined,
        { card: 'c', choice: 'deny', feedback: 'not that' },
        { card: 'c', choice: 'deny', feedback: undefined },
      ],
    ));
});
