export interface FileChange {
  path: string;
  kind: unknown;
  /** A diff; for a file that is added or deleted, its content. */
  text: string;
}

function hunksOf({ kind, text }: FileChange): string {
  const sign = kind === 'add' ? '+' : kind === 'delete' ? '-' : '';
  const body = text.replace(/\n$/, '');
  return sign ? `@@\n${sign}${body.replaceAll('\n', `\n${sign}`)}` : body;
}

/** The files, and then their diffs. */
export const patchInput = (changes: FileChange[]): string =>
  [
    changes.map(({ path }) => path).join(', '),
    ...changes.map((change) => (changes.length > 1 ? `@@ ${change.path}\n` : '') + hunksOf(change)),
  ].join('\n');
