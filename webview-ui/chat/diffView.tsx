import type { JSX } from 'preact';
import { plural } from '../../extension/platform/plainText';
import { IconButton } from './controls';
import type { Diff, DiffLine } from './diff';
import { tell } from './requests';
import { useRelativePaths } from './workingFolder';

/** Lines after these are shown as one plain text, which costs the page far less. */
const MAX_COLOURED_LINES = 1000;
const SIGNS: Partial<Record<DiffLine['kind'], string>> = { added: '+', removed: '-', same: ' ' };

interface Props {
  diff: Diff;
  /** With this, only so many lines, and a button for the rest. */
  preview?: { lines: number; showAll: () => void };
}

export function DiffView({ diff: { file, lines, added, removed }, preview }: Props): JSX.Element {
  // The first hunk's heading says no more than the line numbers do.
  const body = /^@@[-+\d, @]*$/.test(lines[0]?.text ?? '') ? lines.slice(1) : lines;
  const shown = body.slice(0, preview?.lines ?? MAX_COLOURED_LINES);
  const rest = body.slice(shown.length);
  const isNumbered = shown.some(({ number }) => number !== undefined);
  const isOneFile = !file.includes(', ');
  return (
    <div class="diff box">
      <div class="diff-file">
        <span class="path" title={file}>
          {useRelativePaths(file)}
        </span>
        <span class="count-added" aria-label={`${added} added`}>
          +{added}
        </span>
        <span class="count-removed" aria-label={`${removed} removed`}>
          −{removed}
        </span>
        {isOneFile && (
          <IconButton icon="go-to-file" label="Open File" onClick={() => tell({ type: 'openFile', reference: file })} />
        )}
      </div>
      {shown.map(({ kind, text, number }) => (
        <div class={`line ${kind}`}>
          {isNumbered && (
            <span class="line-number" aria-hidden>
              {number}
            </span>
          )}
          <span class="sign">{SIGNS[kind]}</span>
          <span class="line-text">{text}</span>
        </div>
      ))}
      {rest.length > 0 &&
        (preview ? (
          <button class="more" onClick={preview.showAll}>
            {plural(rest.length, 'more line')}
          </button>
        ) : (
          <pre>{rest.map(({ kind, text }) => (SIGNS[kind] ?? '') + text).join('\n')}</pre>
        ))}
    </div>
  );
}
