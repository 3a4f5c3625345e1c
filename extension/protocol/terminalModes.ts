/** Private modes that change what a terminal sends or shows: mouse, focus, paste, scrolling and theme reports. */
export const INPUT_MODES = [1, 9, 1000, 1002, 1003, 1004, 1006, 1007, 1016, 2004, 2026, 2031];

const POP_KITTY_KEYS = '\x1b[<99u';

/** Undoes whatever an agent may have switched on, and leaves the cursor where it is on the main screen. */
export const RESTORE_TERMINAL =
  `${POP_KITTY_KEYS}\x1b[?1047l${POP_KITTY_KEYS}\x1b[>4m` +
  INPUT_MODES.map((mode) => `\x1b[?${mode}l`).join('') +
  '\x1b[?25h\x1b[0m';

/** Whether a terminal has the keyboard, if its input says so. Both agents ask for these reports. */
export function focusIn(input: string): boolean | undefined {
  const [gained, lost] = [input.lastIndexOf('\x1b[I'), input.lastIndexOf('\x1b[O')];
  return gained === lost ? undefined : gained > lost;
}
