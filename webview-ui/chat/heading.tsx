import type { JSX } from 'preact';
import type { SessionStatus } from '../../extension/protocol/session';
import type { SessionCommand } from '../../extension/protocol/webview';
import { folderName, reasonText, statistics } from '../../extension/protocol/wording';
import { agentIcon, Icon, IconButton } from './controls';
import { tell } from './requests';

/** Whether we run its agent, or could. */
export const isDrivable = ({ resumable, archived, deleted, reason }: SessionStatus): boolean =>
  resumable && !archived && !deleted && reason !== 'outside';

export function Heading({ session, agentTitle }: { session: SessionStatus; agentTitle: string }): JSX.Element {
  const { name, agent, view, live, state, reason, resumable, archived, deleted, messages, tokens, cwd } = session;
  const isOurs = live && reason !== 'outside';
  const isChat = view === 'chat';
  const unhosted = (live || isChat) && reasonText(session);
  const standing = deleted ? 'in the Trash' : archived ? 'archived' : isOurs ? state : unhosted;
  const button = (command: SessionCommand, label: string, isPrimary: boolean): JSX.Element => (
    <button class={isPrimary ? 'action primary' : 'action'} onClick={() => tell({ type: 'command', command })}>
      {label}
    </button>
  );
  const tool = (command: SessionCommand, label: string, icon: string): JSX.Element => (
    <IconButton {...{ icon, label }} onClick={() => tell({ type: 'command', command })} />
  );
  return (
    <header class="heading">
      <Icon name={agentIcon(agent)} />
      <div class="titles">
        <h1 class="clipped" title={name}>
          {name}
        </h1>
        <div class="clipped quiet" title={cwd}>
          {[agentTitle, standing, statistics(messages, tokens), folderName(cwd)].filter(Boolean).join(' · ')}
        </div>
      </div>
      <nav aria-label="Session">
        {isOurs && !isChat && button('openSession', 'Open Terminal', true)}
        {resumable && !live && button('resumeSession', 'Resume', !isChat)}
        {(deleted || archived) && button('restoreSession', 'Restore', deleted)}
        {isDrivable(session) &&
          (isChat
            ? tool('switchView', 'Open in Terminal', 'terminal')
            : tool('switchView', 'Open as Chat', 'comment-discussion'))}
        {resumable && messages > 0 && tool('forkSession', 'Fork', 'repo-forked')}
        {tool('exportSession', 'Export', 'export')}
      </nav>
    </header>
  );
}
