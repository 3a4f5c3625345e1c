import type { CommandRequest } from '../protocol/command';
import type { UserError } from '../protocol/errors';
import type { Frame } from '../protocol/frames';
import type { SessionRecord } from '../sessions/sessions';
import type { Host } from './host';
import type { Input, Parameters } from './parameters';
import type { Style } from './style';

export interface Context<Caller = SessionRecord> {
  host: Host;
  request: CommandRequest & { startedAt: number };
  caller: Caller;
  /** It comes from an agent in a sandbox, so nothing in `request` but the command itself may be trusted. */
  sandboxed: boolean;
  /** The caller has gone. */
  abort: AbortSignal;
  /** Prints a result now, for a command that has several. */
  report(result: unknown, text?: (style: Style) => string): void;
  /** Prints a line now: on stdout, or on stderr where that would spoil the JSON. */
  announce(line: string): void;
  /** Says something on stderr now. */
  note(text: string): void;
  /** The result is still printed, but the command fails. */
  failWith(error: UserError): void;
  /** For a command that passes on another's exit code. */
  exitWith(code: number): void;
}

interface Declaration<P extends Parameters, Result, Caller> {
  /** As it is typed: `vstat`, `vela sessions stop`. */
  name: string;
  summary: string;
  parameters: P;
  examples: string[];
  /** All from its first operand on is an operand, since it belongs to another program. */
  optionsComeFirst?: boolean;
  /** Its operands are paths, which a shell may rewrite into the system's own form. */
  takesPaths?: boolean;
  /** For a `vela` subcommand: it may come from a sandbox, and itself sees that this gains no reach. */
  servesSandboxes?: boolean;
  /** It only reads and answers at once, so a shim may try it without starting Node, and repeat it. */
  isQuick?(input: Input<P>): boolean;
  /** It acts, once for each request id, and answers soon in a few lines, so a shim may try it without Node too. */
  isBrief?(input: Input<P>): boolean;
  /** The result is also the JSON form. */
  run(input: Input<P>, context: Context<Caller>): Result | Promise<Result>;
  text(result: Result, input: Input<P>, style: Style, caller: Caller): string;
}

export type Command = Declaration<Parameters, unknown, SessionRecord | undefined> & { needsSession: boolean };

/** A command for use inside a session. */
export const command = <P extends Parameters, Result>(declaration: Declaration<P, Result, SessionRecord>): Command => ({
  ...declaration,
  needsSession: true,
});

/** A `vela` subcommand, which works anywhere. */
export const velaCommand = <P extends Parameters, Result>(
  declaration: Declaration<P, Result, SessionRecord | undefined>,
): Command => ({ ...declaration, needsSession: false });

/** Thrown to have the client fetch something and ask again. */
export class Need extends Error {
  constructor(readonly frame: Exclude<Frame, { out: string }>) {
    super(frame.type);
  }
}
