import type { JSX } from 'preact';
import { plural } from '../../extension/platform/plainText';
import type { Sender } from '../../extension/protocol/mail';
import { ask, showProblem } from './requests';

const COPIED_MS = 1200;
const AGENT_ICONS: Record<string, string> = { claude: 'claude', codex: 'openai', copilot: 'copilot' };

export const agentIcon = (agent: string | null): string =>
  agent === null ? 'terminal' : Object.hasOwn(AGENT_ICONS, agent) ? String(AGENT_ICONS[agent]) : 'agent';

/** One of icons.css. With no label it is decoration. */
export function Icon({ name, label }: { name: string; label?: string }): JSX.Element {
  const meaning = label ? ({ role: 'img', 'aria-label': label, title: label } as const) : { 'aria-hidden': true };
  return <span class={`icon ${name}`} {...meaning} />;
}

interface ButtonProps {
  icon: string;
  label: string;
  /** The key that does the same. */
  shortcut?: string;
  disabled?: boolean;
  onClick: (button: HTMLElement) => void;
}

export function IconButton({ icon, label, shortcut, disabled, onClick }: ButtonProps): JSX.Element {
  return (
    <button
      class="tool-button"
      aria-label={label}
      aria-keyshortcuts={shortcut}
      title={shortcut ? `${label} (${shortcut})` : label}
      disabled={disabled}
      onClick={({ currentTarget }) => onClick(currentTarget)}
    >
      <Icon name={icon} />
    </button>
  );
}

/** Copies, and has the button show for a moment that it did. */
export function copyFrom(button: Element, text: string): void {
  ask({ type: 'copy', text }).then(() => {
    button.classList.add('copied');
    setTimeout(() => button.classList.remove('copied'), COPIED_MS);
  }, showProblem);
}

/** It stands outside the message's text, which so cannot imitate it. */
export function SenderBadge({ from: { name, agent } }: { from: Sender }): JSX.Element {
  return (
    <span class="badge sender" title={`From the session “${name}”`}>
      <Icon name={agentIcon(agent)} label={agent ?? 'shell'} />
      <span class="clipped">{name}</span>
    </span>
  );
}

export function ImageCount({ count }: { count: number }): JSX.Element | null {
  if (count === 0) return null;
  return (
    <span class="image-count quiet">
      <Icon name="file-media" />
      {plural(count, 'image')}
    </span>
  );
}
