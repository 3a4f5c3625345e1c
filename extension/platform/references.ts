const MIN_PREFIX_LENGTH = 8;

// Through upper case, so that ß equals SS and a final sigma any other.
export const foldCase = (text: string): string => text.normalize('NFC').toUpperCase();

export const isPrefixOf = (reference: string, id: string): boolean =>
  reference.length >= MIN_PREFIX_LENGTH && id.startsWith(reference.toLowerCase());

/** What a reference means: by the start of an id, else by a whole name, else by a part of one. One with no name has only its id. */
export function referredTo<T extends { id: string }>(
  reference: string,
  all: T[],
  nameOf: (each: T) => string | undefined,
): T[] {
  const wanted = foldCase(reference.trim());
  const named = (each: T): string => foldCase(nameOf(each) ?? '');
  const tests: ((each: T) => boolean)[] = [
    ({ id }) => isPrefixOf(wanted, id),
    (each) => named(each) === wanted,
    (each) => named(each).includes(wanted),
  ];
  for (const test of wanted ? tests : []) {
    const found = all.filter(test);
    if (found.length > 0) return found;
  }
  return [];
}
