/** What `keyCode` is for a key that an input method takes. Safari says so only this way for the Enter that ends one. */
const IME_KEY_CODE = 229;

/** Such as `Enter`, `Shift+Enter` or `Ctrl+o`; empty for a key that belongs to an input method. */
export function chordOf(event: KeyboardEvent): string {
  if (event.isComposing || event.keyCode === IME_KEY_CODE) return '';
  // On a layout that has no Latin letters, a letter goes by its place.
  const placed = /^[^ -~]$/.test(event.key) ? /^Key(.)$/.exec(event.code)?.[1] : undefined;
  const key = placed ?? event.key;
  const held = [event.ctrlKey && 'Ctrl', event.metaKey && 'Meta', event.altKey && 'Alt', event.shiftKey && 'Shift'];
  return [...held.filter(Boolean), key.length === 1 ? key.toLowerCase() : key].join('+');
}

export type Bindings = Record<string, (() => void) | false | undefined>;

/** Runs the key's binding, if it has one. VS Code acts on every key that reaches the window, so that one stops here. */
export function runBinding(event: KeyboardEvent, bindings: Bindings): void {
  const binding = bindings[chordOf(event)];
  if (!binding) return;
  event.preventDefault();
  event.stopPropagation();
  binding();
}

export const focusComposer = (): void => document.getElementById('composer')?.focus();
