import assert from 'node:assert/strict';
import { chordOf } from './keys';

const check = (event, expected) => assert.equal(chordOf(event), expected);

suite('keys in a chat', () => {
  test('modifiers make another chord', () => check({ key: 'Enter', altKey: true, shiftKey: true }, 'Alt+Shift+Enter'));

  test('the Enter that ends a composition is no key of ours', () => {
    check({ key: 'Enter', isComposing: true }, '');
    check({ key: 'Enter', keyCode: 229 }, '');
  });

  test('a letter goes by its name on a Latin layout, and by its place on any other', () => {
    check({ key: 'o', code: 'KeyS', ctrlKey: true }, 'Ctrl+o');
    check({ key: 'щ', code: 'KeyO', ctrlKey: true }, 'Ctrl+o');
  });
});
