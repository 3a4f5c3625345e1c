import type { ComponentChildren, JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { plainText } from '../../extension/platform/plainText';
import type { ChatItem } from '../../extension/protocol/chat';
import { Icon, IconButton } from './controls';
import { readDiff } from './diff';
import { DiffView } from './diffView';
import { runBinding } from './keys';
import { act } from './requests';
import { useRelativePaths } from './workingFolder';

type Item<Kind> = Extract<ChatItem, { kind: Kind }>;
type Control = Item<'tool'>['controls'][number];

const PREVIEW_LINES = { diff: 12, tool: 4, shell: 12 };
const MAX_PREVIEW_LINE_LENGTH = 200;
const CONTROLS = {
  background: { icon: 'layers', label: 'Move to Background', shortcut: 'B' },
  stop: { icon: 'debug-stop', label: 'Stop Command', shortcut: 'S' },
};
const TOOL_ICONS: [RegExp, string][] = [
  [/^\w*(bash|shell|exec|command)/i, 'terminal'],
  [/^\w*(edit|write|patch)/i, 'edit'],
  [/^(web|fetch)/i, 'globe'],
  [/^(read|view)/i, 'file'],
  [/^\w*(grep|glob|search|find)/i, 'search'],
  [/^(task|agent)\b/i, 'agent'],
];

/** Open or shut as the person left it, until the default changes. */
export function useDisclosure(byDefault: boolean): [boolean, (isOpen: boolean) => void] {
  const epoch = useMemo(() => ({}), [byDefault]);
  const [choice, setChoice] = useState<{ epoch: object; isOpen: boolean }>();
  return [choice?.epoch === epoch ? choice.isOpen : byDefault, (isOpen) => setChoice({ epoch, isOpen })];
}

interface StepProps {
  icon: string;
  status: Item<'tool'>['status'];
  title: ComponentChildren;
  isOpen: boolean;
  setOpen: (isOpen: boolean) => void;
  note?: string;
  /** What a person can do to which item. */
  controls?: { item: string; offered: Control[] };
  children: ComponentChildren;
}

/** One line that opens. */
export function Step({ icon, status, title, isOpen, setOpen, note, controls, children }: StepProps): JSX.Element {
  const { item = '', offered = [] } = controls ?? {};
  const runner = (control: Control): (() => void) | false =>
    offered.includes(control) && (() => act({ type: 'control', item, control }));
  return (
    <div
      class={`step ${status}`}
      tabIndex={-1}
      onKeyDown={(event) => runBinding(event, { b: runner('background'), s: runner('stop') })}
    >
      <div class="step-line">
        <button class="step-title" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {status === 'done' && <Icon name={icon} />}
          {status === 'running' && <Icon name="loading" label="Running" />}
          {status === 'failed' && <Icon name="error" label="Failed" />}
          <span class="clipped">{title}</span>
          <Icon name="chevron-right" />
        </button>
        {note && <span class="step-note quiet">{note}</span>}
        {offered.map((control) => (
          <IconButton key={control} {...CONTROLS[control]} onClick={() => act({ type: 'control', item, control })} />
        ))}
      </div>
      {children}
    </div>
  );
}

/** The end of an output, with a button for the rest. */
function Tail({ text, lines, showAll }: { text: string; lines: number; showAll: () => void }): JSX.Element | null {
  const end = text.slice(-lines * MAX_PREVIEW_LINE_LENGTH);
  const all = plainText(end).trimEnd().split('\n');
  if (all.join('') === '') return null;
  return (
    <div class="box">
      {(end.length < text.length || all.length > lines) && (
        <button class="more" onClick={showAll}>
          Show all output (Ctrl+O)
        </button>
      )}
      <pre>{all.slice(-lines).join('\n')}</pre>
    </div>
  );
}

function Output({ text, otherwise }: { text: string; otherwise: string }): JSX.Element {
  return <pre class={text ? 'output' : 'output quiet'}>{plainText(text).trimEnd() || otherwise}</pre>;
}

interface ToolProps {
  item: Item<'tool'>;
  isExpanded: boolean;
  /** A stored call whose result our copy lacks. */
  lacksResult: boolean;
}

export function ToolCard({ item, isExpanded, lacksResult }: ToolProps): JSX.Element {
  const { id, input, text, status, controls } = item;
  const title = useRelativePaths(item.title);
  const [isOpen, setOpen] = useDisclosure(isExpanded);
  const diff = useMemo(() => readDiff(input), [input]);
  const showAll = (): void => setOpen(true);
  const icon = TOOL_ICONS.find(([name]) => name.test(title))?.[1] ?? 'tools';
  const otherwise = status === 'running' ? 'No output yet' : lacksResult ? 'No result was recorded' : 'No output';
  return (
    <Step {...{ icon, status, title, isOpen, setOpen }} controls={{ item: id, offered: controls }}>
      {diff && <DiffView diff={diff} preview={isOpen ? undefined : { lines: PREVIEW_LINES.diff, showAll }} />}
      {isOpen && (
        <div class="box">
          {!diff && input && <pre class="input">{input}</pre>}
          <Output text={text} otherwise={otherwise} />
        </div>
      )}
      {!isOpen && status !== 'done' && <Tail text={text} lines={PREVIEW_LINES.tool} showAll={showAll} />}
    </Step>
  );
}

/** `!` and `!!`. The person ran it to see its output, so the end of that always shows. */
export function ShellCard({ item, isExpanded }: { item: Item<'shell'>; isExpanded: boolean }): JSX.Element {
  const { id, command, isShared, text, status, exitCode } = item;
  const [isOpen, setOpen] = useDisclosure(isExpanded);
  const isRunning = status === 'running';
  return (
    <Step
      {...{ status, isOpen, setOpen }}
      icon="terminal"
      title={<code>{`${isShared ? '!' : '!!'} ${command}`}</code>}
      note={[exitCode && `exit ${exitCode}`, !isShared && 'not shared'].filter(Boolean).join(' · ')}
      controls={{ item: id, offered: isRunning ? ['stop'] : [] }}
    >
      {isOpen ? (
        <div class="box">
          <pre class="input">{command}</pre>
          <Output text={text} otherwise={isRunning ? 'No output yet' : 'No output'} />
        </div>
      ) : (
        <Tail text={text} lines={PREVIEW_LINES.shell} showAll={() => setOpen(true)} />
      )}
    </Step>
  );
}
