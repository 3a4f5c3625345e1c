import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Card } from '../../extension/protocol/chat';
import { Icon } from './controls';
import { readDiff } from './diff';
import { DiffView } from './diffView';
import { focusComposer, runBinding } from './keys';
import { Markdown } from './markdownView';
import { answersTo, QuestionFields, type Reply } from './questionFields';
import { act } from './requests';

const ICONS = { permission: 'shield', question: 'question', plan: 'checklist' };

/** All of it, however long: it is what the person agrees to. */
function Subject({ card: { kind, body } }: { card: Card }): JSX.Element | null {
  if (body === '') return null;
  if (kind === 'plan') return <Markdown text={body} />;
  const diff = readDiff(body);
  return diff ? <DiffView diff={diff} /> : <pre class="box">{body}</pre>;
}

/** What the agent waits for. It never takes the focus, so no key meant for something else can answer it. */
export function CardView({ card, waiting }: { card: Card; waiting: number }): JSX.Element {
  const { id, kind, title, reason, body, questions, choices, takesFeedback } = card;
  const [replies, setReplies] = useState<Record<string, Reply>>({});
  const [feedback, setFeedback] = useState('');
  const subject = useMemo(() => <Subject card={card} />, [body]);
  const answers = answersTo(questions, replies);
  const last = choices.length - 1;
  const isDeclining = (at: number): boolean => at === last && at > 0;

  function choose(at: number): void {
    const choice = choices[at]?.id;
    if (choice === undefined) return;
    const rest = isDeclining(at) ? { feedback: feedback.trim() || undefined } : questions.length > 0 && { answers };
    act({ type: 'answer', answer: { card: id, choice, ...rest } });
    focusComposer();
  }

  return (
    <section class={`card ${kind}`} role="group" aria-labelledby="card-title">
      <header>
        <Icon name={ICONS[kind]} />
        <h2 id="card-title">{title}</h2>
        {waiting > 1 && <span class="quiet">1 of {waiting}</span>}
      </header>
      <div class="card-body">
        {reason && <p class="typed quiet">{reason}</p>}
        {subject}
        {questions.map((question) => (
          <QuestionFields
            key={question.id}
            question={question}
            reply={replies[question.id]}
            onChange={(reply) => setReplies((earlier) => ({ ...earlier, [question.id]: reply }))}
            onEnter={answers && (() => choose(0))}
          />
        ))}
      </div>
      <footer>
        {takesFeedback && (
          <input
            type="text"
            aria-label="What to do instead"
            placeholder={kind === 'plan' ? 'Or say what to change' : 'Or say what to do instead'}
            value={feedback}
            onInput={({ currentTarget }) => setFeedback(currentTarget.value)}
            onKeyDown={(event) => runBinding(event, { Enter: feedback.trim() !== '' && (() => choose(last)) })}
          />
        )}
        <div class="choices">
          {choices.map(({ label }, at) => (
            <button
              class={at === (feedback.trim() ? last : 0) ? 'action primary' : 'action'}
              disabled={!answers && !isDeclining(at)}
              // The second half of a double click would fall on the next card.
              onClick={({ detail }) => detail <= 1 && choose(at)}
            >
              {label}
            </button>
          ))}
        </div>
      </footer>
      {choices.map(({ label, description }) => description && <p class="grant quiet">{`${label}: ${description}`}</p>)}
    </section>
  );
}
