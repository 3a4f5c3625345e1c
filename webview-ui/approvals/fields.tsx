import type { JSX } from 'preact';

/** Characters that would hide or reorder what is being agreed to. */
const INVISIBLE = /[^\P{C}\n\t]/gu;

interface FieldProps<T> {
  label: string;
  value: T;
  placeholder?: string;
  onChange: (value: T) => void;
}

export function TextField({
  label,
  value,
  placeholder,
  onChange,
  isLong,
}: FieldProps<string> & { isLong?: boolean }): JSX.Element {
  const shared = { value, placeholder, spellcheck: false };
  return (
    <label>
      <span>{label}</span>
      {isLong ? (
        <textarea {...shared} onInput={({ currentTarget }) => onChange(currentTarget.value)} />
      ) : (
        <input type="text" {...shared} onInput={({ currentTarget }) => onChange(currentTarget.value)} />
      )}
    </label>
  );
}

export function Choice<T extends string>({
  label,
  value,
  options,
  onChange,
}: FieldProps<T> & { options: [T, string][] }): JSX.Element {
  return (
    <label>
      <span>{label}</span>
      <select value={value} onChange={({ currentTarget }) => onChange(currentTarget.value as T)}>
        {options.map(([id, title]) => (
          <option value={id}>{title}</option>
        ))}
      </select>
    </label>
  );
}

export function Tick({ label, value, onChange }: FieldProps<boolean>): JSX.Element {
  return (
    <label class="tick">
      <input type="checkbox" checked={value} onChange={() => onChange(!value)} />
      {label}
    </label>
  );
}

/** All of it, however long. */
export const Verbatim = ({ text }: { text: string }): JSX.Element => (
  <pre>{text.replace(INVISIBLE, (each) => `\\u{${each.codePointAt(0)?.toString(16)}}`)}</pre>
);
