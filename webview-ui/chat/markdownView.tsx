import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { copyFrom } from './controls';
import { MarkdownBlocks } from './markdown';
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
  const blocks = useMemo(() => renderer.render(text, isGrowing), [text, isGrowing]);
  return (
    <div
      class="markdown"
      onClick={activate}
      onKeyDown={(event) => event.key === 'Enter' && event.target instanceof HTMLAnchorElement && activate(event)}
    >
      {blocks.map((html) => (
        <div dangerouslySetInnerHTML={{ __html: html }} />
      ))}
    </div>
  );
}
