import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { oneLine } from '../../extension/platform/plainText';
import type { QueuedMessage } from '../../extension/protocol/mail';
import type { PageRequest } from '../../extension/protocol/webview';
import { Icon, IconButton, ImageCount, SenderBadge } from './controls';
import { focusComposer, runBinding } from './keys';
import { ask, problems, showProblem, tell } from './requests';

const MAX_SHOWN_LENGTH = 400;
const STATES = {
  stored: { name: 'clock', label: 'Waits for the turn to end' },
  steering: { name: 'arrow-up', label: 'Joins the running turn' },
  paused: { name: 'debug-pause', label: 'Paused' },
  handing: { name: 'loading', label: 'Sending' },
  failed: { name: 'error', label: 'Not sent' },
};

/** The button that was pressed is about to go, and the keyboard must not go with it. */
function change(request: PageRequest): void {
  tell(request);
  focusComposer();
}

interface EditorProps {
  message: QueuedMessage;
  /** Takes words that can no longer go into the queued message. */
  rescue: (text: string) => void;
  onDone: () => void;
}

function Editor({ message, rescue, onDone }: EditorProps): JSX.Element {
  const box = useRef<HTMLTextAreaElement>(null);
  const unsaved = useRef<string>(undefined);
  useLayoutEffect(() => {
    if (box.current) box.current.value = message.text;
    box.current?.focus();
    return () => {
      if (unsaved.current === undefined) return;
      rescue(unsaved.current);
      problems.emit('The message left the queue while you were editing it. Your version is in the message box.');
    };
  }, []);

  function close(): void {
    unsaved.current = undefined;
    onDone();
    focusComposer();
  }
  function save(): void {
    const text = unsaved.current;
    close();
    if (!text?.trim()) return;
    ask({ type: 'editQueued', id: message.id, text }).catch((error: unknown) => {
      rescue(text);
      showProblem(error);
    });
  }
  return (
    <>
      <textarea
        ref={box}
        rows={1}
        aria-label="Queued message"
        onInput={({ currentTarget }) => (unsaved.current = currentTarget.value)}
        onKeyDown={(event) => runBinding(event, { Enter: save, Escape: close })}
      />
      <IconButton icon="check" label="Save" shortcut="Enter" onClick={save} />
      <IconButton icon="close" label="Cancel" shortcut="Escape" onClick={close} />
    </>
  );
}

function Queued({ message, rescue }: Omit<EditorProps, 'onDone'>): JSX.Element {
  const { id, text, from, images, steer, state, problem } = message;
  const [isEditing, setEditing] = useState(false);
  const isChangeable = state !== 'handing';
  return (
    <li class={state}>
      <Icon {...STATES[steer && (state === 'stored' || state === 'handing') ? 'steering' : state]} />
      {isEditing && isChangeable ? (
        <Editor {...{ message, rescue }} onDone={() => setEditing(false)} />
      ) : (
        <>
          <div class="queued-text">
            <div class="queued-words">
              {from && <SenderBadge from={from} />} {oneLine(text, MAX_SHOWN_LENGTH)} <ImageCount count={images} />
            </div>
            {problem && <div class={state === 'failed' ? 'problem' : 'quiet'}>{problem}</div>}
          </div>
          {state === 'failed' && (
            <IconButton icon="refresh" label="Send Again" onClick={() => change({ type: 'editQueued', id })} />
          )}
          {!from && state === 'stored' && !steer && (
            <IconButton
              icon="arrow-up"
              label="Send Now"
              onClick={() => change({ type: 'editQueued', id, steer: true })}
            />
          )}
          {!from && isChangeable && <IconButton icon="edit" label="Edit" onClick={() => setEditing(true)} />}
          {isChangeable && (
            <IconButton icon="close" label="Remove" onClick={() => change({ type: 'removeQueued', id })} />
          )}
        </>
      )}
    </li>
  );
}

/** Messages that the agent has not taken yet. */
export function Queue({ messages, rescue }: { messages: QueuedMessage[] } & Pick<EditorProps, 'rescue'>): JSX.Element {
  const isPaused = messages.some(({ state }) => state === 'paused');
  return (
    <section class="queue" aria-label="Queue">
      <header class="quiet">
        <span>{isPaused ? 'Paused: these sessions have been messaging each other' : `${messages.length} queued`}</span>
        {isPaused && (
          <button class="link" onClick={() => change({ type: 'resumeQueue' })}>
            Continue
          </button>
        )}
      </header>
      <ol>
        {messages.map((message) => (
          <Queued key={message.id} {...{ message, rescue }} />
        ))}
      </ol>
    </section>
  );
}
