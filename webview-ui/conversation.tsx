import { render, type JSX } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Reading } from '../extension/protocol/conversation';
import type { SessionStatus } from '../extension/protocol/session';
import type { FromConversation, Hit, ToConversation } from '../extension/protocol/webview';
import { folderName, reasonText, statistics } from '../extension/protocol/wording';
import './conversation.css';
import { editor, useMessages } from './editor';
import { markWords } from './markWords';
import { Message } from './message';
import { MessageWindow, type Held } from './messageWindow';

const LOAD_MARGIN_PX = 1200;
const AT_END_PX = 40;

const send = (message: FromConversation): void => editor.postMessage(message);
const readings = new Map<number, (reading: Reading) => void>();
let lastRead = 0;

const read = (from: number, to: number): Promise<Reading> =>
  new Promise((resolve) => {
    readings.set(++lastRead, resolve);
    send({ type: 'read', id: lastRead, from, to });
  });

function Heading({ session, agentTitle }: { session: SessionStatus; agentTitle: string }): JSX.Element {
  const { name, live, state, reason, resumable, archived, deleted, messages, tokens, cwd } = session;
  const isOurs = live && reason !== 'outside';
  const standing = deleted ? 'in the Trash' : archived ? 'archived' : isOurs ? state : live && reasonText(session);
  const button = (
    action: Extract<FromConversation, { type: 'act' }>['action'],
    label: string,
    isPrimary = false,
  ): JSX.Element => (
    <button class={isPrimary ? 'action primary' : 'action'} onClick={() => send({ type: 'act', action })}>
      {label}
    </button>
  );
  return (
    <header class="heading">
      <div class="titles">
        <h1 class="clipped">{name}</h1>
        <div class="clipped quiet" title={cwd}>
          {[agentTitle, standing, statistics(messages, tokens), folderName(cwd)].filter(Boolean).join(' · ')}
        </div>
      </div>
      <nav aria-label="Session">
        {isOurs && button('openSession', 'Open Terminal', true)}
        {resumable && !live && button('resumeSession', 'Resume', true)}
        {(deleted || archived) && button('restoreSession', 'Restore', deleted)}
        {resumable && messages > 0 && button('forkSession', 'Fork')}
        {button('exportSession', 'Export')}
      </nav>
    </header>
  );
}

function Conversation(): JSX.Element | null {
  const [about, setAbout] = useState<{ session: SessionStatus; agentTitle: string }>();
  const [shown, setShown] = useState<{ held: Held; jumpedTo?: number; wasAtEnd: boolean }>();
  const [hit, setHit] = useState<Hit>();
  const [problem, setProblem] = useState<string>();
  const list = useRef<HTMLElement>(null);
  const total = useRef<number>(undefined);

  const messageWindow = useMemo(() => {
    let hadLast = false;
    return new MessageWindow(read, (held, jumpedTo) => {
      const { scrollTop = 0, clientHeight = 0, scrollHeight = 0 } = list.current ?? {};
      setShown({ held, jumpedTo, wasAtEnd: hadLast && scrollHeight - scrollTop - clientHeight < AT_END_PX });
      hadLast = (held.messages.at(-1)?.index ?? -1) + 1 === held.total;
    });
  }, []);

  useMessages<ToConversation>(
    (message) => {
      if (message.type === 'problem') setProblem(message.message);
      if (message.type === 'read') {
        readings.get(message.id)?.(message.reading);
        readings.delete(message.id);
      }
      if (message.type === 'reveal') {
        setHit(message.hit);
        messageWindow.jumpTo(message.hit?.index ?? total.current ?? 0);
      }
      if (message.type === 'session') {
        editor.setState({ session: message.session.id });
        setAbout(message);
        if (total.current !== undefined && lastRead > 0) messageWindow.refresh(message.session.messages);
        total.current = message.session.messages;
      }
    },
    () => send({ type: 'ready' }),
  );

  useLayoutEffect(() => {
    const scroller = list.current;
    if (!scroller || !shown) return;
    const target = document.getElementById(`message-${shown.jumpedTo}`);
    if (target) {
      const word = markWords(target, hit?.words ?? []);
      target.scrollIntoView({ block: target.clientHeight > scroller.clientHeight ? 'start' : 'center' });
      const below = (word?.getBoundingClientRect().bottom ?? 0) - scroller.getBoundingClientRect().bottom;
      if (below > 0) scroller.scrollTop += below + scroller.clientHeight / 2;
    } else if (shown.jumpedTo !== undefined || shown.wasAtEnd) scroller.scrollTop = scroller.scrollHeight;
  }, [shown]);

  function loadNearEdges(): void {
    const scroller = list.current;
    if (!scroller || !shown || readings.size > 0) return;
    const { messages, total } = shown.held;
    if (scroller.scrollTop < LOAD_MARGIN_PX && messages[0]?.index) {
      // The browser keeps the reader's place as messages come in above, except at the very top.
      scroller.scrollTop ||= 1;
      messageWindow.earlier();
    } else if (
      scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < LOAD_MARGIN_PX &&
      (messages.at(-1)?.index ?? total) < total - 1
    )
      messageWindow.later();
  }
  useEffect(loadNearEdges, [shown]);

  const warning = problem ?? (shown?.held.problem && `Incomplete: ${shown.held.problem}`);
  return (
    <>
      {about && <Heading {...about} />}
      {warning && (
        <p class="problem" role="alert">
          {warning}
        </p>
      )}
      <main ref={list} tabIndex={0} aria-label="Conversation" onScroll={loadNearEdges}>
        {shown?.held.total === 0 && <p class="quiet">Nothing has been recorded yet.</p>}
        {shown?.held.messages.map((message) => (
          <Message
            key={message.index}
            message={message}
            agentTitle={about?.agentTitle ?? ''}
            isHit={message.index === hit?.index}
          />
        ))}
      </main>
    </>
  );
}

render(<Conversation />, document.body);
