import { oneLine } from '../extension/platform/plainText';
import type { Activity } from '../extension/protocol/session';
import { focusIn } from '../extension/protocol/terminalModes';
import { attentionText } from '../extension/protocol/wording';

/** Has the user's own terminal, wherever that is, say that a session has finished or asks. */
export class TerminalNotifier {
  private hasFocus = false;
  private last: Activity['turn'] | undefined;

  constructor(private readonly name: string) {}

  /** Returns what the input says of the focus, if anything. */
  takeInput(data: string): boolean | undefined {
    this.hasFocus = focusIn(data) ?? this.hasFocus;
    return focusIn(data);
  }

  /** The codes to write, if any: OSC 9 for a desktop notification, and the bell for terminals without that. */
  codesFor(activity: Activity): string {
    const { turn, reason } = activity;
    const hasFinished =
      turn === 'waiting' && (this.last === 'working' || this.last === 'asking') && reason !== 'interrupted';
    const isNews = hasFinished || (turn === 'asking' && this.last !== undefined && this.last !== turn);
    this.last = turn;
    return isNews && !this.hasFocus ? `\x1b]9;${oneLine(attentionText(this.name, activity), 200)}\x07\x07` : '';
  }
}
