import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Activity, SessionStatus } from '../../extension/protocol/session';
import { folderName } from '../../extension/protocol/wording';
import { CardView } from './card';
import { Composer } from './composer';
import { agentIcon, Icon, IconButton } from './controls';
import { Heading, isDrivable } from './heading';
import { Jobs } from './jobs';
import { focusComposer, runBinding } from './keys';
import type { PageModel } from './pageModel';
import { Queue } from './queue';
import { act, problems } from './requests';
import { Transcript } from './transcript';
import { useUnsent } from './useUnsent';
import { WorkingFolder } from './workingFolder';

const TIPS = [
  ['@', 'name a file'],
  ['/', 'commands'],
  ['!', 'run a shell command'],
  ['/btw', 'ask on the side'],
];

function Welcome({ session, agentTitle }: { session: SessionStatus; agentTitle: string }): JSX.Element {
  return (
    <div class="welcome">
      <Icon name={agentIcon(session.agent)} />
      <h2>
        {agentTitle} in {folderName(session.cwd)}
      </h2>
      <dl class="quiet">
        {TIPS.map(([key, meaning]) => [
          <dt>
            <kbd>{key}</kbd>
          </dt>,
          <dd>{meaning}</dd>,
        ])}
      </dl>
    </div>
  );
}

/** What the agent is at, or why it is gone, after the last message. */
function Standing({ session, activity }: { session: SessionStatus; activity?: Activity }): JSX.Element | null {
  const line = (icon: string, words: string): JSX.Element => (
    <div class="standing quiet">
      <Icon name={icon} />
      <span class="typed">{words}</span>
    </div>
  );
  if (activity?.reason === 'starting') return line('loading', 'Starting…');
  if (activity?.turn === 'working') return line('loading', 'Working…');
  if (activity?.reason === 'sign-in' || activity?.reason === 'startup-dialog')
    return line('info', activity.detail ?? 'The agent needs something that only its terminal can ask for.');
  if (activity) return null;
  if (session.reason === 'lost') return line('error', 'The session ended unexpectedly. A message resumes it.');
  return session.reason === 'exited' && session.detail ? line('error', session.detail) : null;
}

/** The composer gets the keyboard when the page does, unless something on the page has it already. */
function useComposerFocus(isChat: boolean): void {
  useLayoutEffect(() => {
    const focus = (): void => void (document.activeElement === document.body && focusComposer());
    if (document.hasFocus()) focus();
    window.addEventListener('focus', focus);
    return () => window.removeEventListener('focus', focus);
  }, [isChat]);
}

export function Page({ model }: { model: PageModel }): JSX.Element {
  const { about, timeline, state, activity, queue, problem } = model;
  const [isExpanded, setExpanded] = useState(false);
  const unsent = useUnsent(model.draft, (submission) => model.submit(submission));
  const chat = about?.session.view === 'chat' && isDrivable(about.session) ? about : undefined;
  const isBusy = state !== undefined && (activity?.turn === 'working' || activity?.turn === 'asking');
  const [card] = state?.cards ?? [];

  useComposerFocus(chat !== undefined);
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void =>
      runBinding(event, {
        'Ctrl+o': () => setExpanded((was) => !was),
        Escape: isBusy && (() => act({ type: 'interrupt' })),
      });
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  }, [isBusy]);

  return (
    <WorkingFolder.Provider value={about?.session.cwd ?? ''}>
      {about && <Heading {...about} />}
      {timeline.problem && <p class="problem incomplete">Incomplete: {timeline.problem}</p>}
      <Transcript
        {...{ timeline, isExpanded }}
        agentTitle={about?.agentTitle ?? ''}
        empty={chat ? <Welcome {...chat} /> : <p class="quiet">Nothing has been recorded yet.</p>}
        footer={chat && <Standing session={chat.session} activity={activity} />}
      />
      <div class="dock column">
        {problem && (
          <div class="alert" role="alert">
            <Icon name="error" />
            <span class="typed">{problem}</span>
            <IconButton icon="close" label="Dismiss" onClick={() => problems.emit(undefined)} />
          </div>
        )}
        {about && about.session.jobs.length > 0 && <Jobs jobs={about.session.jobs} />}
        {chat && queue.length > 0 && <Queue messages={queue} rescue={unsent.giveBack} />}
        {card && <CardView key={card.id} card={card} waiting={state?.cards.length ?? 0} />}
        {chat && <Composer agentTitle={chat.agentTitle} {...{ unsent, state, isBusy }} />}
      </div>
      <div class="spoken" aria-live="polite">
        {model.announcements.map(({ key, text }) => (
          <p key={key}>{text}</p>
        ))}
      </div>
    </WorkingFolder.Provider>
  );
}
