import { plainText } from '../../extension/platform/plainText';
import type { Card, CardAnswer, Option } from '../../extension/protocol/chat';
import { styled } from './printer';

const numbered = (options: Option[]): string[] =>
  options.map(
    ({ label, description }, at) =>
      `  ${at + 1}. ${plainText(label)}${description ? styled(2, `  ${description}`) : ''}`,
  );

/** Puts a card to a person one line at a time. */
export class CardDialog {
  private readonly answers: Record<string, string[]> = {};

  constructor(readonly card: Card) {}

  get text(): string {
    const { title, reason, body, choices, takesFeedback } = this.card;
    const { question } = this;
    if (question) {
      const how = question.multiple ? 'Type numbers, or your own answer.' : 'Type a number, or your own answer.';
      return [styled(33, question.text || question.header), ...numbered(question.options), styled(2, how)].join('\n');
    }
    const how = `Type a number.${takesFeedback ? ` Words after ${choices.length} go to the agent.` : ''}`;
    const lines = [
      styled(33, title),
      reason && styled(2, reason),
      plainText(body),
      ...numbered(choices),
      styled(2, how),
    ];
    return lines.filter(Boolean).join('\n');
  }

  /** The answer once it is whole; `more` if a question is left; `undefined` if the line is no answer. */
  take(line: string): CardAnswer | 'more' | undefined {
    const { card, question, answers } = this;
    if (!question) {
      const [, number, feedback] = /^\s*(\d+)(?:\s+([^]*))?$/.exec(line) ?? [];
      const choice = card.choices[Number(number) - 1];
      // "1 more thing" is a message, and must not approve or decline anything.
      if (feedback && (!card.takesFeedback || choice !== card.choices.at(-1))) return undefined;
      return choice && { card: card.id, choice: choice.id, feedback };
    }
    const chosen = line
      .trim()
      .split(/[\s,]+/)
      .map((word) => question.options[Number(word) - 1]?.id);
    const areOptions = chosen.every((id) => id !== undefined) && (question.multiple || chosen.length === 1);
    answers[question.id] = areOptions ? chosen : [line];
    return this.question ? 'more' : { card: card.id, choice: card.choices[0]?.id ?? '', answers };
  }

  private get question(): Card['questions'][number] | undefined {
    return this.card.questions.find(({ id }) => !Object.hasOwn(this.answers, id));
  }
}
