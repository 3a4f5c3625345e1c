import { NotOwnerError } from '../platform/failures';
import { logFailure } from '../platform/log';
import { plainText } from '../platform/plainText';
import type { CommandRequest } from '../protocol/command';
import { asUserError, EXIT, usage, UserError } from '../protocol/errors';
import type { Frame } from '../protocol/frames';
import type { SessionRecord } from '../sessions/sessions';
import { Need, type Command } from './command';
import type { Host } from './host';
import { commands } from './index';
import { coloured, plain, type Style } from './style';
import { parseArguments } from './syntax';
import { resolveTool } from './tools';

export interface Channel {
  abort: AbortSignal;
  send(frame: Frame): void;
  /** The session whose request folder this came through. */
  sandboxedIn?: SessionRecord;
  /** A shim's first try, and what the command must declare for it. */
  only?: 'isQuick' | 'isBrief';
}

/** JSON leaves these control characters as they are, and a terminal would act on them. */
const toJson = (value: unknown): string =>
  JSON.stringify(value).replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);

export function failureFrame(name: string, error: unknown): Frame {
  if (!(error instanceof UserError)) logFailure(error);
  const { message, exitCode } = asUserError(error);
  return { type: 'exit', code: exitCode, out: '', err: plainText(`${name}: ${message}\n`) };
}

/** An MCP server runs outside its agent's sandbox, and must not be a way out of it. */
const isSandboxed = (caller: SessionRecord | undefined, { runners }: Host): boolean =>
  caller?.host?.kind === 'runner' && (runners.snapshotOf(caller.host)?.isSandboxed ?? true);

/** Nothing, for a shim's try that is left to the client. */
async function run(
  host: Host,
  command: Command,
  request: CommandRequest,
  channel: Channel,
): Promise<Frame | undefined> {
  const parsed = parseArguments(command, request.args);
  if ('help' in parsed) return { type: 'exit', code: EXIT.ok, out: parsed.help, err: '' };
  const { input, json } = parsed;
  if (channel.only && !command[channel.only]?.(input)) return undefined;
  if (channel.sandboxedIn && !command.needsSession && !command.servesSandboxes)
    throw usage('this cannot be run from a sandbox');
  const caller =
    channel.sandboxedIn ?? (await (command.needsSession ? host.callers.require(request) : host.callers.find(request)));

  const render = (result: unknown, text = (style: Style) => command.text(result, input, style, caller)): string => {
    const printed = json ? toJson(result) : text(request.colour ? coloured : plain).trimEnd();
    return printed && `${printed}\n`;
  };
  const failures: UserError[] = [];
  let exitCode: number = EXIT.ok;
  const result = await command.run(input, {
    host,
    caller,
    request: { ...request, startedAt: Math.min(request.startedAt ?? Infinity, Date.now()) },
    sandboxed: channel.sandboxedIn !== undefined || (request.toolInput !== undefined && isSandboxed(caller, host)),
    abort: channel.abort,
    report: (partial, text) => channel.send({ type: 'progress', out: render(partial, text), err: '' }),
    announce: (line) => channel.send({ type: 'progress', out: json ? '' : `${line}\n`, err: json ? `${line}\n` : '' }),
    note: (text) => channel.send({ type: 'progress', out: '', err: text }),
    failWith: (error) => void failures.push(error),
    exitWith: (code) => void (exitCode = code),
  });
  const err = failures.map(({ message }) => plainText(`${request.command}: ${message}\n`)).join('');
  // To a tool's caller, a wait that has run out is an answer like any other.
  const failure = failures.find(({ code }) => !request.toolInput || code !== 'timed-out');
  return { type: 'exit', code: failure?.exitCode ?? exitCode, out: render(result), err };
}

/** Runs a command and sends its last frame. It throws only if the store has passed to another server. */
export async function execute(host: Host, request: CommandRequest, channel: Channel): Promise<void> {
  try {
    const [command, args] = request.toolInput
      ? resolveTool(request)
      : [commands.find(({ name }) => name === request.command), request.args];
    if (!command) throw usage(`the running server (version ${host.info.version}) has no such command.`);
    const last = await run(host, command, { ...request, args }, channel);
    if (last) channel.send(last);
  } catch (error) {
    if (error instanceof NotOwnerError) throw error;
    channel.send(error instanceof Need ? error.frame : failureFrame(request.command, error));
  }
}
