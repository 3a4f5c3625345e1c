/* eslint-disable no-control-regex -- escape sequences are the subject of this file */

/** Past this, an unfinished sequence is taken for noise. A clipboard write can be long. */
const MAX_HELD_LENGTH = 4 * 1024 * 1024;

const END = String.raw`(?:\x07|\x1b\\)`;
const QUERY = new RegExp(
  [
    String.raw`\[[>=]?[\d;]*c`, // device attributes
    String.raw`\[\??[\d;]*n`, // status, cursor position, colour scheme
    String.raw`\[\?u|\[\?\d*m`, // keyboard protocols
    String.raw`\[>\d*q`, // version
    String.raw`\[\??\d*\$p`, // modes
    String.raw`\[(?:1[1345689]|2[01])(?:;\d+)?t`, // window size and title
    String.raw`\[\?[\d;]*S`, // graphics limits
    String.raw`\](?:\d+;[^\x07\x1b]*;\?|\d+;\?|7501;[^\x07\x1b]*)${END}`, // colours, clipboard, program status
    String.raw`P[$+]q[^\x1b]*\x1b\\`, // settings, terminfo
    String.raw`_G(?:[^;\x1b]*,)?a=q[^\x1b]*\x1b\\`, // kitty graphics
  ]
    .map((body) => String.raw`\x1b(?:${body})`)
    .join('|'),
  'g',
);
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|[\]P^_X][^\x07\x1b\x18\x1a]*\x1b?|[ -/]*)$/;

/**
 * Cuts an agent's output so that no piece ends inside an escape sequence:
 * a terminal that attached there would print the sequence's tail as text.
 */
export class SequenceSplitter {
  private held = '';

  push(data: string): string {
    const text = this.held + data;
    // An unfinished sequence begins at the last escape, or at the one before if the last begins its terminator.
    const from = Math.max(0, text.lastIndexOf('\x1b', text.lastIndexOf('\x1b') - 1));
    const unfinished = UNFINISHED.exec(text.slice(from))?.[0] ?? '';
    this.held = unfinished.length > MAX_HELD_LENGTH ? '' : unfinished;
    return text.slice(0, text.length - this.held.length);
  }
}

/** Only the runner answers the agent's questions, so that it gets one answer however many terminals are attached. */
export const withoutQueries = (output: string): string => output.replace(QUERY, '');
