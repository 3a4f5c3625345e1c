import { render, type JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { ago, plural } from '../extension/platform/plainText';
import type { Excerpt, SearchResults } from '../extension/protocol/search';
import type { FromSearch, SearchQuery, ToSearch } from '../extension/protocol/webview';
import { folderName, searchNotes, WIDENED } from '../extension/protocol/wording';
import { editor, useMessages } from './host';
import './search.css';

const PAGE = 20;
const INDEXING_RETRY_MS = 2000;
/** A side bar is narrow, so the match must come early in the excerpt. */
const LEAD_LENGTH = 24;

const send = (message: FromSearch): void => editor.postMessage(message);

function Marked({ excerpt: { text, highlights } }: { excerpt: Excerpt }): JSX.Element {
  const lead = Math.max(0, (highlights[0]?.[0] ?? 0) - LEAD_LENGTH);
  const from = lead === 0 ? 0 : Math.min(text.indexOf(' ', lead) + 1 || lead, highlights[0]?.[0] ?? 0);
  return (
    <span class="excerpt">
      {from > 0 && '…'}
      {highlights.map(([start, end], at) => [
        text.slice(highlights[at - 1]?.[1] ?? from, start),
        <mark>{text.slice(start, end)}</mark>,
      ])}
      {text.slice(highlights.at(-1)?.[1] ?? 0)}
    </span>
  );
}

function Result({
  result: { session, lastActivity, matches, snippets },
}: {
  result: SearchResults['results'][number];
}): JSX.Element {
  const open = ({ index, text, highlights }: Excerpt): void =>
    send({
      type: 'open',
      session: session.id,
      hit: { index, words: highlights.map(([start, end]) => text.slice(start, end)) },
    });
  const facts = [
    folderName(session.project),
    session.agent,
    ago(Date.parse(lastActivity)),
    session.archived && 'archived',
  ];
  return (
    <section aria-label={session.name}>
      <h2 title={`${session.name}\n${session.cwd}`}>
        <span class="clipped">{session.name}</span>
        <span class="count" aria-label={plural(matches, 'match', 'matches')}>
          {matches}
        </span>
      </h2>
      <div class="facts clipped quiet">{facts.filter(Boolean).join(' · ')}</div>
      {snippets.map((excerpt) => (
        <button
          key={excerpt.index}
          class="hit"
          title={`Message ${excerpt.index}, ${excerpt.role}`}
          onClick={() => open(excerpt)}
        >
          <Marked excerpt={excerpt} />
        </button>
      ))}
    </section>
  );
}

/** The arrow keys go between the search box and the hits. */
function moveFocus(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [...document.querySelectorAll<HTMLElement>('input[type=search], .hit')];
  stops[stops.indexOf(document.activeElement as HTMLElement) + step]?.focus();
}

function Search(): JSX.Element {
  const [query, setQuery] = useState<SearchQuery>({ text: '', everywhere: true, archived: false, limit: PAGE });
  const [answer, setAnswer] = useState<Exclude<ToSearch, { type: 'focus' }>>();
  const box = useRef<HTMLInputElement>(null);
  const change = (changes: Partial<SearchQuery>): void => setQuery({ ...query, limit: PAGE, ...changes });
  const hasText = query.text.trim() !== '';
  const found = hasText && answer?.type === 'found' ? answer.found : undefined;

  // Not when it has the focus already: the first letter may have been typed, and the next would replace it.
  const focus = (): void =>
    void (document.activeElement === box.current || (box.current?.focus(), box.current?.select()));
  useMessages<ToSearch>(
    (message) => (message.type === 'focus' ? focus() : setAnswer(message)),
    () => send({ type: 'ready' }),
  );
  useEffect(() => (hasText ? send({ type: 'search', query }) : setAnswer(undefined)), [query]);
  useEffect(() => {
    const timer = found?.indexing ? setTimeout(() => send({ type: 'search', query }), INDEXING_RETRY_MS) : undefined;
    return () => clearTimeout(timer);
  }, [found, query]);

  return (
    <div onKeyDown={moveFocus}>
      <div class="controls">
        <input
          ref={box}
          type="search"
          aria-label="Search conversations"
          placeholder="Search conversations"
          spellcheck={false}
          value={query.text}
          onInput={({ currentTarget }) => change({ text: currentTarget.value })}
          onKeyDown={({ key }) => key === 'Enter' && document.querySelector<HTMLElement>('.hit')?.click()}
        />
        <label>
          <input
            type="checkbox"
            checked={!query.everywhere}
            onChange={() => change({ everywhere: !query.everywhere })}
          />{' '}
          This project only
        </label>
        <label>
          <input type="checkbox" checked={query.archived} onChange={() => change({ archived: !query.archived })} />{' '}
          Archived too
        </label>
      </div>
      <div class="note quiet" role="status">
        {!hasText && 'Words, "a phrase", prefix*, NOT, OR and parentheses.'}
        {hasText && answer?.type === 'problem' && <span class="problem">{answer.message}</span>}
        {found &&
          (found.total === 0
            ? 'No matches.'
            : found.level === 'session'
              ? WIDENED
              : `${plural(found.total, 'session')}`)}
      </div>
      {found?.results.map((result) => (
        <Result key={result.session.id} result={result} />
      ))}
      {found && found.total > found.results.length && (
        <button class="note link" onClick={() => change({ limit: query.limit + PAGE })}>
          Show more
        </button>
      )}
      {found && searchNotes(found).map((note) => <div class="note quiet">{note}</div>)}
      {found && query.everywhere && !found.isAllImported && (
        <button class="note link" onClick={() => send({ type: 'import', query })}>
          Import and search all other projects
        </button>
      )}
    </div>
  );
}

render(<Search />, document.body);
window.addEventListener(
  'focus',
  () => document.activeElement === document.body && document.querySelector('input')?.focus(),
);
