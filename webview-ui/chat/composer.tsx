import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ChatState } from '../../extension/protocol/chat';
import { readTypedLine, type TypedLine } from '../../extension/protocol/typedLine';
import { IconButton } from './controls';
import { addressOf } from './images';
import { focusComposer, runBinding } from './keys';
import { listBindings, OptionList, pointingTo } from './optionList';
import { ContextMeter, PickerButton } from './pickers';
import { act } from './requests';
import { useCompletion } from './useCompletion';
import type { Unsent } from './useUnsent';

const LIST_ID = 'completions';

interface Props {
  unsent: Unsent;
  agentTitle: string;
  state: ChatState | undefined;
  isBusy: boolean;
}

/** What Enter will do, where that is not simply to send. */
function hintFor(line: TypedLine, isBusy: boolean): string | undefined {
  if (line.type === 'aside') return 'A side question, which stays out of the history';
  if (line.type === 'shell') return `Runs in a shell. The agent ${line.isShared ? 'gets' : 'does not get'} the output`;
  return line.type === 'message' && isBusy ? 'Enter queues · Alt+Enter steers · Esc stops' : undefined;
}

/** Takes files that are dropped anywhere on the page. Unless the drag is claimed, VS Code opens them as editors. */
function useDroppedFiles(take: (files: File[]) => void): void {
  useLayoutEffect(() => {
    const listening = new AbortController();
    const claim = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      event.stopPropagation();
      if (event.type === 'drop') take([...event.dataTransfer.files]);
    };
    for (const type of ['dragenter', 'dragover', 'drop'] as const)
      document.addEventListener(type, claim, { signal: listening.signal });
    return () => listening.abort();
  }, []);
}

function Attachments({ unsent }: Pick<Props, 'unsent'>): JSX.Element {
  return (
    <ul class="attachments" aria-label="Attached images">
      {unsent.images.map((image, at) => (
        <li key={image}>
          <img src={addressOf(image)} alt={`Image ${at + 1}`} />
          <IconButton
            icon="close"
            label={`Remove Image ${at + 1}`}
            onClick={() => {
              unsent.detach(image);
              focusComposer();
            }}
          />
        </li>
      ))}
    </ul>
  );
}

export function Composer({ unsent, agentTitle, state, isBusy }: Props): JSX.Element {
  const box = useRef<HTMLTextAreaElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  /** Nothing while the box does not have the keyboard. */
  const [caret, setCaret] = useState<number>();
  const { text } = unsent;
  const completion = useCompletion({ text, caret: caret ?? 0 }, state?.commands ?? [], (completed) => {
    if (box.current) box.current.value = completed.text;
    box.current?.setSelectionRange(completed.caret, completed.caret);
    unsent.write(completed.text);
    setCaret(completed.caret);
  });
  const trackCaret = (): void => setCaret(box.current?.selectionStart);
  useDroppedFiles((files) => unsent.attach(files));

  function onKeyDown(event: KeyboardEvent): void {
    const sending = { Enter: () => unsent.submit(false), 'Alt+Enter': () => unsent.submit(true) };
    const list = completion && listBindings(completion);
    runBinding(event, { ...sending, ...list, Tab: list?.Enter, ...(completion?.isWhole && sending) });
  }

  function onPaste(event: ClipboardEvent): void {
    const { files = [], types = [] } = event.clipboardData ?? {};
    const images = [...files].filter(({ type }) => type.startsWith('image/'));
    // Office programs put a picture of the copied text beside the text.
    if (images.length === 0 || (types.includes('text/plain') && types.includes('text/html'))) return;
    event.preventDefault();
    unsent.attach(images);
  }

  const hint = text ? hintFor(readTypedLine(text), isBusy) : undefined;
  return (
    <div class="composer">
      {completion && <OptionList id={LIST_ID} label="Completions" {...completion} />}
      {unsent.images.length > 0 && <Attachments unsent={unsent} />}
      <textarea
        id="composer"
        ref={box}
        rows={1}
        aria-label={`Message to ${agentTitle}`}
        aria-autocomplete="list"
        aria-describedby="composer-hint"
        {...(completion && pointingTo(LIST_ID, completion))}
        placeholder={isBusy ? 'Queue a message, or steer' : `Message ${agentTitle}`}
        value={text}
        onInput={({ currentTarget }) => {
          unsent.write(currentTarget.value);
          trackCaret();
        }}
        onKeyUp={trackCaret}
        onClick={trackCaret}
        onBlur={() => setCaret(undefined)}
        {...{ onKeyDown, onPaste }}
      />
      <div id="composer-hint" class="hint quiet">
        {hint}
      </div>
      <div class="toolbar">
        <IconButton icon="add" label="Attach Image" onClick={() => chooser.current?.click()} />
        <input
          ref={chooser}
          type="file"
          accept="image/*"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            unsent.attach([...(currentTarget.files ?? [])]);
            currentTarget.value = '';
            focusComposer();
          }}
        />
        <div class="pickers">
          {state &&
            (['permissionMode', 'model', 'effort'] as const).map((name) => (
              <PickerButton key={name} name={name} picker={state[name]} />
            ))}
        </div>
        {state && <ContextMeter context={state.context} />}
        {isBusy && (
          <IconButton
            icon="stop-circle"
            label="Stop"
            shortcut="Escape"
            onClick={() => {
              act({ type: 'interrupt' });
              focusComposer();
            }}
          />
        )}
        <IconButton
          icon="arrow-up"
          label={isBusy ? 'Queue' : 'Send'}
          shortcut="Enter"
          disabled={unsent.isEmpty}
          onClick={() => {
            unsent.submit(false);
            focusComposer();
          }}
        />
      </div>
    </div>
  );
}
