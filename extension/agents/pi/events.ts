import { asObjects, asString, type JsonObject } from '../../platform/json';
import { contentText } from '../content';

/** Pi says when all is over. OMP only says of each run's end whether another follows. */
export const isTurnOver = (isOmp: boolean, { type, willContinue, isTerminal }: JsonObject): boolean =>
  isOmp ? type === 'agent_end' && willContinue !== true && isTerminal !== false : type === 'agent_settled';

/** How a turn has ended, by its last assistant message. */
export function endingOf(
  { stopReason, errorMessage, content }: JsonObject,
  { aborted }: JsonObject,
): { ending: 'finished' | 'interrupted' | 'failed'; text: string } {
  if (aborted === true || stopReason === 'aborted') return { ending: 'interrupted', text: '' };
  if (stopReason === 'error') return { ending: 'failed', text: asString(errorMessage) ?? '' };
  return { ending: 'finished', text: contentText(asObjects(content).filter(({ type }) => type === 'text')) };
}
