import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { ShownMessage } from '../extension/protocol/conversation';
import { renderMarkdown } from './markdown';

interface Props {
  message: ShownMessage;
  agentTitle: string;
  isHit: boolean;
}

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

function ToolCall({ message: { index, text, input, result }, isHit }: Props): JSX.Element {
  const [isOpened, setOpened] = useState<boolean>();
  const isOpen = isOpened ?? isHit;
  return (
    <details
      open={isOpen}
      onToggle={({ currentTarget }) => currentTarget.open !== isOpen && setOpened(currentTarget.open)}
    >
      <summary class="clipped quiet">
        <span class="number">{index}</span>
        {text}
      </summary>
      {isOpen && input && <pre>{input}</pre>}
      {isOpen && (
        <pre class={result ? '' : 'quiet'}>{result || (result === '' ? 'No output' : 'No result was recorded')}</pre>
      )}
    </details>
  );
}

function Said({ message: { index, role, text, time }, agentTitle }: Props): JSX.Element {
  const html = useMemo(() => (role === 'assistant' ? renderMarkdown(text) : ''), [role, text]);
  return (
    <>
      <header>
        <strong>{role === 'user' ? 'User' : agentTitle}</strong>
        {time && <time class="quiet">{TIME.format(new Date(time))}</time>}
        <span class="number quiet">{index}</span>
      </header>
      {role === 'user' ? (
        <div class="typed">{text}</div>
      ) : (
        <div class="markdown" dangerouslySetInnerHTML={{ __html: html }} />
      )}
    </>
  );
}

export function Message(props: Props): JSX.Element {
  const { role, index } = props.message;
  return (
    <article id={`message-${index}`} class={role} aria-label={`Message ${index}, ${role}`} aria-current={props.isHit}>
      {role === 'tool' ? <ToolCall {...props} /> : <Said {...props} />}
    </article>
  );
}
