import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { Option } from '../../extension/protocol/chat';
import { Icon } from './controls';
import type { Bindings } from './keys';

export interface Choosing {
  options: Option[];
  /** The position of the one that Enter would take. */
  active: number;
  setActive: (position: number) => void;
  take: (option: Option) => void;
  close: () => void;
}

/** The keyboard stays with whatever opened the list, which passes these on and points to the active option. */
export function listBindings({ options, active, setActive, take, close }: Choosing): Bindings {
  const option = options[active];
  const step = (by: number) => () => setActive((active + by + options.length) % options.length);
  return { ArrowDown: step(1), ArrowUp: step(-1), Escape: close, Enter: option && (() => take(option)) };
}

export const pointingTo = (id: string, { active }: Choosing): Record<string, string> => ({
  'aria-controls': id,
  'aria-activedescendant': `${id}-${active}`,
});

interface Props extends Choosing {
  id: string;
  label: string;
  /** For a picker: the id of the option that is in force. */
  current?: string | null;
}

export function OptionList({ id, label, options, active, setActive, take, current }: Props): JSX.Element {
  useLayoutEffect(() => document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: 'nearest' }), [active]);
  return (
    <ul
      id={id}
      class="options"
      role="listbox"
      aria-label={label}
      tabIndex={-1}
      onMouseDown={(event) => event.preventDefault()}
    >
      {options.map((option, at) => (
        <li
          id={`${id}-${at}`}
          role="option"
          aria-selected={at === active}
          title={option.description}
          onPointerMove={() => setActive(at)}
          onClick={() => take(option)}
        >
          {current !== undefined && <Icon name={option.id === current ? 'check' : 'blank'} />}
          <span class="option-label clipped">{option.label}</span>
          <span class="option-description clipped">{option.description}</span>
        </li>
      ))}
    </ul>
  );
}
