/** Marks the words wherever they stand in the element, without changing it. Returns the first. */
export function markWords(element: Element, words: string[]): Range | undefined {
  const ranges: Range[] = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const text = node.textContent ?? '';
    for (const word of words.filter(Boolean))
      for (let at = text.indexOf(word); at !== -1; at = text.indexOf(word, at + word.length)) {
        const range = new Range();
        range.setStart(node, at);
        range.setEnd(node, at + word.length);
        ranges.push(range);
      }
  }
  CSS.highlights.set('hit', new Highlight(...ranges.slice(0, 1000)));
  return ranges[0];
}
