import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { plural } from '../../extension/platform/plainText';
import type { Approval, Subject } from '../../extension/protocol/approval';
import type { ScheduleWish } from '../../extension/protocol/schedule';
import type { FromApprovals, ToApprovals } from '../../extension/protocol/webview';
import { editor } from '../host';
import { Verbatim } from './fields';
import { SpawnForm } from './spawnForm';
import { TasksForm } from './tasksForm';

const SAVE_MS = 200;

export const send = (message: FromApprovals): void => editor.postMessage(message);

function wordsOf(subject: Subject, callerName: string | null): { title: string; yes: string; no: string } {
  const who = `“${callerName}”`;
  switch (subject.kind) {
    case 'spawn': {
      const what = subject.wish.workflow ? 'workflow' : 'session';
      return {
        title: callerName === null ? `New ${what}` : `${who} wants to start a ${what}`,
        yes: 'Start',
        no: 'Cancel',
      };
    }
    case 'tasks':
      return {
        title: `${who} proposes these tasks`,
        yes: `Start ${plural(subject.tasks.length, 'Task')}`,
        no: subject.feedback.trim() ? 'Send Back' : 'Stop Workflow',
      };
    case 'tell':
      return { title: `${who} wants to tell “${subject.toName}”`, yes: 'Send', no: 'Cancel' };
    case 'schedule':
      return { title: `${who} wants to schedule a session`, yes: 'Schedule', no: 'Cancel' };
    case 'open':
      return { title: `${who} wants to open a web page`, yes: 'Open', no: 'Cancel' };
  }
}

const scheduleFacts = ({ name, cron, agent, model, effort, view, cwd }: ScheduleWish): string =>
  Object.entries({ Name: name, When: cron, Agent: [agent, model, effort, view].filter(Boolean).join(', '), In: cwd })
    .flatMap(([label, value]) => (value ? `${label}:`.padEnd(7) + value.replaceAll('\n', '\\n') : []))
    .join('\n');

interface Props extends Pick<ToApprovals, 'agents'> {
  approval: Approval;
  isShown: boolean;
  /** The user has just asked for it, so it may have the keyboard. */
  isOpened: boolean;
}

export function ApprovalCard({ approval, agents, isShown, isOpened }: Props): JSX.Element {
  const { id, callerName, problem, isBusy, subject: stored } = approval;
  const [edited, setEdited] = useState<Subject>();
  const section = useRef<HTMLElement>(null);
  // The server may have put another setup command on it since.
  const subject =
    edited?.kind === 'spawn' && stored.kind === 'spawn' ? { ...stored, wish: edited.wish } : (edited ?? stored);
  const { title, yes, no } = wordsOf(subject, callerName);
  const isSendingBack = subject.kind === 'tasks' && subject.feedback.trim() !== '';

  useLayoutEffect(() => void (isOpened && section.current?.querySelector('textarea')?.focus()), [isOpened]);
  useEffect(() => {
    const timer = edited && setTimeout(() => send({ type: 'edit', id, subject: edited }), SAVE_MS);
    return () => clearTimeout(timer);
  }, [edited]);
  const answer =
    (isAccepted: boolean) =>
    ({ detail }: MouseEvent) => {
      // The second half of a double click would fall on the next card.
      if (detail <= 1) send({ type: 'answer', id, subject, isAccepted });
    };

  return (
    <section ref={section} class="approval" hidden={!isShown} aria-label={title}>
      <h1>{title}</h1>
      <fieldset disabled={isBusy}>
        {subject.kind === 'spawn' && (
          <SpawnForm {...{ subject, agents }} onChange={(wish) => setEdited({ ...subject, wish })} />
        )}
        {subject.kind === 'tasks' && <TasksForm subject={subject} onChange={setEdited} />}
        {subject.kind === 'tell' && [
          <p class="caution">It is in a sandbox, and that session is outside its own tree and may be allowed more.</p>,
          <Verbatim text={subject.text} />,
        ]}
        {subject.kind === 'schedule' && [
          <p class="caution">It is in a sandbox. Each run starts unattended, with your settings for that agent.</p>,
          <Verbatim text={scheduleFacts(subject.wish)} />,
          <Verbatim text={subject.wish.prompt} />,
        ]}
        {subject.kind === 'open' && [
          <p class="caution">It is in a sandbox, which keeps it off the network.</p>,
          <Verbatim text={subject.url} />,
        ]}
      </fieldset>
      <footer>
        {problem && (
          <p class="problem" role="alert">
            {problem}
          </p>
        )}
        <button class={isSendingBack ? 'action' : 'action primary'} disabled={isBusy} onClick={answer(true)}>
          {isBusy ? 'Starting…' : yes}
        </button>
        <button class={isSendingBack ? 'action primary' : 'action'} disabled={isBusy} onClick={answer(false)}>
          {no}
        </button>
      </footer>
    </section>
  );
}
