export interface DiffLine {
  /** `note` is any line that is no part of a hunk, such as the name of a further file. */
  kind: 'added' | 'removed' | 'same' | 'hunk' | 'note';
  text: string;
  /** In the new file, or for a removed line in the old; only where the hunk says. */
  number?: number;
}

export interface Diff {
  file: string;
  lines: DiffLine[];
  added: number;
  removed: number;
}

const KINDS: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'same' };

/** A tool's input, if it is an edit. No line is dropped, since a person may be allowing what it says. */
export function readDiff(input: string): Diff | undefined {
  if (!input.includes('\n@@')) return undefined;
  const [file = '', ...rest] = input.replace(/\n$/, '').split('\n');
  let isInHunk = false;
  let next: { old: number; new: number } | undefined;
  const lines = rest.map((line): DiffLine => {
    if (line.startsWith('@@')) {
      const numbers = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
      next = numbers ? { old: Number(numbers[1]), new: Number(numbers[2]) } : undefined;
      isInHunk = true;
      return { kind: 'hunk', text: line };
    }
    const kind = isInHunk ? KINDS[line[0] ?? ' '] : undefined;
    if (!kind) return { kind: 'note', text: line };
    if (!next) return { kind, text: line.slice(1) };
    const number = kind === 'removed' ? next.old : next.new;
    if (kind !== 'added') next.old++;
    if (kind !== 'removed') next.new++;
    return { kind, text: line.slice(1), number };
  });
  const count = (kind: DiffLine['kind']): number => lines.filter((line) => line.kind === kind).length;
  return { file, lines, added: count('added'), removed: count('removed') };
}
