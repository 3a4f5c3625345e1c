import type { JSX } from 'preact';
import type { Question } from '../../extension/protocol/chat';
import { runBinding } from './keys';

export interface Reply {
  chosen: string[];
  /** The person's own words. */
  own: string;
}

/** Nothing until every question has an answer. */
export function answersTo(questions: Question[], replies: Record<string, Reply>): Record<string, string[]> | undefined {
  const answers = questions.map(({ id }): [string, string[]] => {
    const { chosen = [], own = '' } = replies[id] ?? {};
    return [id, own.trim() ? [...chosen, own] : chosen];
  });
  return answers.every(([, given]) => given.length > 0) ? Object.fromEntries(answers) : undefined;
}

interface Props {
  question: Question;
  reply: Reply | undefined;
  onChange: (reply: Reply) => void;
  /** Sends the card, once it is complete. */
  onEnter: (() => void) | undefined;
}

export function QuestionFields({ question, reply, onChange, onEnter }: Props): JSX.Element {
  const { id, header, text, options, multiple, secret } = question;
  const { chosen = [], own = '' } = reply ?? {};
  const toggled = (option: string): string[] =>
    chosen.includes(option) ? chosen.filter((each) => each !== option) : [...chosen, option];
  return (
    <fieldset>
      <legend>
        {header && <span class="badge">{header}</span>} <span class="typed">{text}</span>
      </legend>
      {options.map((option) => (
        <label key={option.id}>
          <input
            {...(multiple ? { type: 'checkbox' } : { type: 'radio' })}
            name={id}
            checked={chosen.includes(option.id)}
            onChange={() => onChange(multiple ? { chosen: toggled(option.id), own } : { chosen: [option.id], own: '' })}
          />
          <span>
            {option.label} {option.description !== option.label && <span class="quiet">{option.description}</span>}
          </span>
        </label>
      ))}
      <input
        {...(secret ? { type: 'password' } : { type: 'text' })}
        aria-label="Your own answer"
        placeholder={options.length > 0 ? 'Or write your own answer' : 'Your answer'}
        value={own}
        onInput={({ currentTarget }) => onChange({ chosen: multiple ? chosen : [], own: currentTarget.value })}
        onKeyDown={(event) => runBinding(event, { Enter: own.trim() !== '' && onEnter })}
      />
    </fieldset>
  );
}
