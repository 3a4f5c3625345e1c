import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { ChatItem } from '../../extension/protocol/chat';
import { copyFrom, Icon, IconButton, ImageCount, SenderBadge } from './controls';
import { Markdown } from './markdownView';
import type { Row } from './timeline';
import { ShellCard, Step, ToolCard, useDisclosure } from './toolCard';

interface Props extends Row {
  agentTitle: string;
  isHit: boolean;
  /** Ctrl+O. */
  isExpanded: boolean;
}

type Said = Extract<ChatItem, { kind: 'assistant' | 'reasoning' }>;

function Reasoning({ item: { text, status }, isExpanded }: { item: Said; isExpanded: boolean }): JSX.Element {
  const [isOpen, setOpen] = useDisclosure(isExpanded);
  const isGrowing = status === 'running';
  return (
    <Step icon="thinking" title={isGrowing ? 'Thinking…' : 'Reasoning'} {...{ status, isOpen, setOpen }}>
      {isOpen && <Markdown {...{ text, isGrowing }} />}
    </Step>
  );
}

function Body({ item, stored, isHit, isExpanded }: Props): JSX.Element {
  switch (item.kind) {
    case 'user':
      return (
        <>
          {item.from && <SenderBadge from={item.from} />}
          <div class="bubble">
            <div class="typed">{item.text}</div>
            <ImageCount count={item.images} />
          </div>
        </>
      );
    case 'assistant':
      return <Markdown text={item.text} isGrowing={item.status === 'running'} />;
    case 'reasoning':
      return <Reasoning {...{ item, isExpanded }} />;
    case 'tool':
      return <ToolCard item={item} isExpanded={isExpanded || isHit} lacksResult={stored?.result === null} />;
    case 'shell':
      return <ShellCard {...{ item, isExpanded }} />;
    case 'aside':
      return (
        <>
          <header>
            <span class="badge" title="A side question, which stays out of the history">
              {/* Many fonts lack this character, so it is drawn. */}
              <span class="icon info">ⓘ</span> BTW
            </span>
            <span class="typed">{item.question}</span>
            {item.status === 'running' && <Icon name="loading" label="Answering" />}
            {item.status === 'failed' && <Icon name="error" label="Failed" />}
          </header>
          <Markdown text={item.text} isGrowing={item.status === 'running'} />
        </>
      );
    case 'notice':
      return (
        <>
          {item.isProblem ? <Icon name="error" label="Problem" /> : <Icon name="info" />}
          <span class="typed">{item.text}</span>
        </>
      );
  }
}

/** When it was said, and the number by which `vrefer` knows it. */
function Particulars({ item, stored }: Row): JSX.Element {
  const time = stored?.time && new Date(stored.time).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });
  return (
    <div class="particulars quiet">
      {stored && <span>{[time, `#${stored.index}`].filter(Boolean).join(' · ')}</span>}
      <IconButton icon="copy" label="Copy" onClick={(button) => copyFrom(button, item.text)} />
    </div>
  );
}

function labelOf({ item, agentTitle }: Props): string {
  if (item.kind === 'user') return item.from ? `From ${item.from.name}` : 'You';
  const labels = { reasoning: 'Reasoning', tool: 'Tool call', shell: 'Your command', aside: 'Side question' };
  return { ...labels, assistant: agentTitle, notice: 'Notice' }[item.kind];
}

/** One message or live item. It is drawn again only when it has changed itself. */
export function Entry(props: Props): JSX.Element | null {
  const { item, stored, agentTitle, isHit, isExpanded } = props;
  const [wasVisited, setVisited] = useState(false);
  return useMemo(() => {
    const isSaid = item.kind === 'assistant' || item.kind === 'reasoning';
    if (isSaid && item.status !== 'running' && item.text === '') return null;
    const hasParticulars = item.kind === 'user' || item.kind === 'assistant' || (item.kind === 'tool' && stored);
    return (
      <article
        id={stored && item.id}
        class={item.kind}
        aria-label={labelOf(props)}
        aria-current={isHit}
        onPointerEnter={() => setVisited(true)}
      >
        <Body {...props} />
        {hasParticulars && (wasVisited || isHit) && <Particulars {...props} />}
      </article>
    );
  }, [item, agentTitle, isHit, isExpanded, wasVisited]);
}
