const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, cyan: 36 };

export type Tone = keyof typeof CODES;
export type Style = (tone: Tone, text: string) => string;

export const plain: Style = (_tone, text) => text;
export const coloured: Style = (tone, text) => (text ? `\x1b[${CODES[tone]}m${text}\x1b[0m` : '');

/** Aligns every column but the last, which may hold text of any width. */
export function table(style: Style, heading: string[], rows: (string | [Tone, string])[][]): string {
  const lines = [heading.map((title): [Tone, string] => ['dim', title]), ...rows];
  const widths = heading.map((_, column) =>
    lines.reduce((widest, cells) => {
      const cell = cells[column] ?? '';
      return Math.max(widest, (typeof cell === 'string' ? cell : cell[1]).length);
    }, 0),
  );
  const render = (cell: string | [Tone, string], column: number): string => {
    const text = typeof cell === 'string' ? cell : cell[1];
    const padding = column === heading.length - 1 ? '' : ' '.repeat((widths[column] ?? 0) - text.length + 2);
    return (typeof cell === 'string' ? text : style(cell[0], text)) + padding;
  };
  return lines.map((cells) => cells.map(render).join('')).join('\n');
}
