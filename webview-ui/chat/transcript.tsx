import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Hit } from '../../extension/protocol/webview';
import { Icon } from './controls';
import { Entry } from './entry';
import { focusComposer } from './keys';
import { markWords } from './markWords';
import type { Timeline } from './timeline';

const LOAD_MARGIN_PX = 600;
/** Coming down, near the end is the end. Going up, any move lets go of it. */
const AT_END_PX = { down: 40, up: 2 };
const FAR_FROM_END_PX = 200;

interface Props {
  timeline: Timeline;
  agentTitle: string;
  isExpanded: boolean;
  /** Shown in place of no messages. */
  empty: ComponentChildren;
  /** Shown after the latest. */
  footer: ComponentChildren;
}

const distanceToEnd = ({ scrollHeight, scrollTop, clientHeight }: Element): number =>
  scrollHeight - scrollTop - clientHeight;

function showHit(scroller: HTMLElement, { index, words }: Hit): void {
  const target = document.getElementById(`message-${index}`);
  if (!target) return;
  const word = markWords(target, words);
  target.scrollIntoView({ block: target.clientHeight > scroller.clientHeight ? 'start' : 'center' });
  const below = (word?.getBoundingClientRect().bottom ?? 0) - scroller.getBoundingClientRect().bottom;
  if (below > 0) scroller.scrollTop += below + scroller.clientHeight / 2;
}

/** The conversation. It stays at the end for a reader who is there, and leaves any other in their place. */
export function Transcript({ timeline, agentTitle, isExpanded, empty, footer }: Props): JSX.Element {
  const list = useRef<HTMLElement>(null);
  const lastTop = useRef(0);
  const [isFarFromEnd, setFarFromEnd] = useState(false);
  const rows = timeline.rows();
  const { jump } = timeline;

  function keepPinned(): void {
    const scroller = list.current;
    if (!scroller) return;
    if (timeline.isPinned) {
      scroller.scrollTop = scroller.scrollHeight;
      lastTop.current = scroller.scrollTop;
    }
    setFarFromEnd(distanceToEnd(scroller) > FAR_FROM_END_PX);
  }

  function loadNearEdges(): void {
    const scroller = list.current;
    if (!scroller?.clientHeight || timeline.isMoving) return;
    if (scroller.scrollTop < LOAD_MARGIN_PX && timeline.hasEarlier) {
      // The browser keeps the reader's place as messages come in above, except at the very top.
      scroller.scrollTop ||= 1;
      timeline.earlier();
    } else if (distanceToEnd(scroller) < LOAD_MARGIN_PX && timeline.hasLater) timeline.later();
  }

  function onScroll({ currentTarget: scroller }: { currentTarget: HTMLElement }): void {
    const moved = scroller.scrollTop - lastTop.current;
    lastTop.current = scroller.scrollTop;
    if (moved < 0 && distanceToEnd(scroller) > AT_END_PX.up) timeline.isPinned = false;
    if (moved > 0 && distanceToEnd(scroller) < AT_END_PX.down) timeline.isPinned = !timeline.hasLater;
    setFarFromEnd(distanceToEnd(scroller) > FAR_FROM_END_PX);
    loadNearEdges();
  }

  /** What a person opens must not slide away under their pointer. */
  function onClick({ target, currentTarget: scroller }: { target: unknown; currentTarget: HTMLElement }): void {
    if (!timeline.isPinned || !(target instanceof Element) || !target.closest('[aria-expanded], .more')) return;
    timeline.isPinned = false;
    requestAnimationFrame(() => (timeline.isPinned = distanceToEnd(scroller) < AT_END_PX.down));
  }

  useLayoutEffect(() => {
    CSS.highlights.clear();
    if (list.current && jump?.hit) showHit(list.current, jump.hit);
    keepPinned();
  }, [jump]);
  useLayoutEffect(keepPinned, [rows.at(0)?.item, rows.at(-1)?.item]);
  useEffect(loadNearEdges, [rows.at(0)?.item.id, rows.at(-1)?.item.id]);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(keepPinned);
    for (const element of [list.current, list.current?.firstElementChild]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  return (
    <main ref={list} tabIndex={0} aria-label="Conversation" onScroll={onScroll} onClickCapture={onClick}>
      <div class="column">
        {jump && rows.length === 0 && empty}
        {rows.map((row) => (
          <Entry
            key={row.item.id}
            {...row}
            {...{ agentTitle, isExpanded }}
            isHit={row.stored !== undefined && row.stored.index === jump?.hit?.index}
          />
        ))}
        {!timeline.isAway && footer}
      </div>
      {(timeline.isAway || isFarFromEnd) && (
        <div class="to-latest">
          <button
            onClick={() => {
              timeline.jumpTo(undefined);
              focusComposer();
            }}
          >
            <Icon name="arrow-down" />
            Latest
          </button>
        </div>
      )}
    </main>
  );
}
