import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { compact } from '../../extension/platform/plainText';
import type { ChatState, Picker, PickerName } from '../../extension/protocol/chat';
import { Icon } from './controls';
import { runBinding } from './keys';
import { listBindings, OptionList, pointingTo, type Choosing } from './optionList';
import { act } from './requests';

const NEARLY_FULL_PERCENT = 80;
const PICKERS = {
  permissionMode: { title: 'Permissions', icon: 'shield' },
  model: { title: 'Model', icon: 'sparkle' },
  effort: { title: 'Effort', icon: 'thinking' },
};

export function PickerButton({ name, picker }: { name: PickerName; picker: Picker }): JSX.Element | null {
  const { current, options } = picker;
  const { title, icon } = PICKERS[name];
  const [active, setActive] = useState<number>();
  if (options.length === 0) return null;
  const position = options.findIndex(({ id }) => id === current);
  const shown = options[position]?.label ?? current ?? title;
  const open = (): void => setActive(Math.max(0, position));
  const close = (): void => setActive(undefined);
  const take: Choosing['take'] = ({ id }) => {
    close();
    if (id !== current) act({ type: 'choose', picker: name, option: id });
  };
  const choosing = active === undefined ? undefined : { options, active, setActive, take, close };
  const listId = `${name}-options`;
  return (
    <div class="picker">
      <button
        role="combobox"
        aria-label={title}
        aria-expanded={choosing !== undefined}
        {...(choosing && pointingTo(listId, choosing))}
        title={`${title}: ${shown}`}
        onClick={choosing ? close : open}
        onBlur={close}
        onKeyDown={(event) => runBinding(event, choosing ? listBindings(choosing) : { ArrowDown: open, ArrowUp: open })}
      >
        <Icon name={icon} />
        <span class="clipped">{shown}</span>
        <Icon name="chevron-down" />
      </button>
      {choosing && <OptionList id={listId} label={title} current={current} {...choosing} />}
    </div>
  );
}

export function ContextMeter({ context }: Pick<ChatState, 'context'>): JSX.Element | null {
  if (!context?.size) return null;
  const percent = Math.min(100, Math.round((context.used / context.size) * 100));
  const words = `${compact(context.used)} of ${compact(context.size)} tokens`;
  return (
    <span
      class={percent >= NEARLY_FULL_PERCENT ? 'meter nearly-full' : 'meter'}
      role="meter"
      aria-label="Context used"
      aria-valuenow={percent}
      aria-valuetext={words}
      title={`Context: ${words}`}
    >
      <svg viewBox="0 0 16 16" aria-hidden>
        <circle cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength={100} stroke-dasharray={`${percent} 100`} />
      </svg>
      <span class="percent">{percent}%</span>
    </span>
  );
}
