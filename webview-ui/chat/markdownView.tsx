import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { copyFrom } from './controls';
import { MarkdownBlocks } from './markdown';
import { patchHtml } from './patchHtml';
import { tell } from './requests';

function activate({ target }: Event): void {
  if (!(target instanceof Element)) return;
  const reference = target.closest<HTMLElement>('[data-file]')?.dataset.file;
  if (reference) tell({ type: 'openFile', reference });
  const button = target.closest('[data-copy]');
  if (button) copyFrom(button, button.previousElementSibling?.textContent ?? '');
}

export function Markdown({ text, isGrowing = false }: { text: string; isGrowing?: boolean }): JSX.Element {
  const renderer = useMemo(() => new MarkdownBlocks(), []);
  const holder = useRef<HTMLDivElement>(null);
  const drawn = useRef<string[]>([]);

  // By hand, since an answer may have thousands of blocks and a frame changes one or two.
  useLayoutEffect(() => {
    const parent = holder.current;
    if (!parent) return;
    const blocks = renderer.render(text, isGrowing);
    blocks.forEach((html, at) => {
      if (html === drawn.current[at]) return;
      patchHtml(parent.children[at] ?? parent.appendChild(document.createElement('div')), html);
    });
    for (let surplus = drawn.current.length - blocks.length; surplus > 0; surplus--) parent.lastChild?.remove();
    drawn.current = blocks;
  }, [text, isGrowing]);

  return (
    <div
      ref={holder}
      class="markdown"
      onClick={activate}
      onKeyDown={(event) => event.key === 'Enter' && event.target instanceof HTMLAnchorElement && activate(event)}
    />
  );
}
