function patchChildren(target: Node, source: Node): void {
  const wanted = [...source.childNodes];
  const present = [...target.childNodes];
  wanted.forEach((node, at) => {
    const old = present[at];
    if (!old) target.appendChild(node);
    else if (old.isEqualNode(node)) return;
    else if (old instanceof Text && node instanceof Text && node.data.startsWith(old.data))
      old.appendData(node.data.slice(old.length));
    else if (old instanceof Element && old.cloneNode().isEqualNode(node.cloneNode())) patchChildren(old, node);
    else old.replaceWith(node);
  });
  for (const surplus of present.slice(wanted.length)) surplus.remove();
}

/** Changes only the nodes that differ, so the rest keep their layout, their scroll position and any selection. */
export function patchHtml(target: Element, html: string): void {
  const template = document.createElement('template');
  template.innerHTML = html;
  patchChildren(target, template.content);
}
