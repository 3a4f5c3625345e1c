function hasInOrder(text: string, letters: string): boolean {
  let at = 0;
  for (const letter of letters) if ((at = text.indexOf(letter, at) + 1) === 0) return false;
  return true;
}

/** Lower is better. */
function closeness(path: string, query: string): number | undefined {
  if (!hasInOrder(path, query)) return undefined;
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (name.startsWith(query)) return 0;
  if (name.includes(query)) return 1;
  if (path.includes(query)) return 2;
  return hasInOrder(name, query) ? 3 : 4;
}

/** The paths that have the query's letters in order: those that have it in their name first, then the shortest. */
export function rankPaths(paths: string[], query: string, limit: number): string[] {
  const wanted = query.toLowerCase();
  return paths
    .flatMap((path) => {
      const rank = closeness(path.toLowerCase(), wanted);
      return rank === undefined ? [] : { path, rank };
    })
    .sort((a, b) => a.rank - b.rank || a.path.length - b.path.length)
    .slice(0, limit)
    .map(({ path }) => path);
}
