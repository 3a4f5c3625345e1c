import { plainText } from '../extension/platform/plainText';
import { call } from '../extension/protocol/call';
import { asUserError, EXIT } from '../extension/protocol/errors';
import type { Attachable } from '../extension/protocol/methods';
import type { Appearance } from '../extension/protocol/runner';
import type { View } from '../extension/protocol/session';
import { shortId } from '../extension/protocol/wording';
import { attach, terminalSize } from './attach';
import { print } from './exit';
import { connectTo, newId, origin } from './origin';
import { readStdin } from './prompts';

export interface SessionOptions {
  agent?: string;
  model?: string;
  effort?: string;
  name?: string;
  view?: View;
  json?: boolean;
}

const hasTerminal = (): boolean => process.stdin.isTTY && process.stdout.isTTY;

/** Some terminals give their colours as `foreground;background`, in palette numbers. */
const appearance = (): Appearance => ({
  size: hasTerminal() ? terminalSize() : undefined,
  light: /;(7|15)$/.test(process.env.COLORFGBG ?? ''),
});

async function show({ session, socket }: Attachable, json?: boolean): Promise<number> {
  if (socket && hasTerminal() && !json)
    return (session.view === 'chat' ? (await import('./chat/attachChat')).attachChat : attach)(session, socket);
  const text = `${session.name} (${shortId(session.id)}) is running. Attach from a terminal with: vela continue ${shortId(session.id)}`;
  print('stdout', `${json ? JSON.stringify({ session }) : text}\n`);
  return EXIT.ok;
}

export async function newSession(words: string[], { json, ...choices }: SessionOptions): Promise<number> {
  const task = words.join(' ') === '-' ? await readStdin() : words.join(' ');
  const params = {
    ...choices,
    id: newId(),
    origin: origin(),
    task: task.trim() ? task : undefined,
    appearance: appearance(),
  };
  return show(await call(connectTo(), 'sessions.create', params), json);
}

export async function continueSession(session: string | undefined, { json }: SessionOptions): Promise<number> {
  return show(await call(connectTo(), 'sessions.open', { origin: origin(), session, appearance: appearance() }), json);
}

/** For an agent that was typed into a terminal. If it cannot be hosted, its stand-in runs it as typed. */
export async function hostTyped([agent = '', ...args]: string[]): Promise<number> {
  const params = { id: newId(), origin: origin(), agent, args, appearance: appearance() };
  const hosted = await call(connectTo(), 'sessions.host', params).catch((error: unknown) =>
    print('stderr', plainText(`vela: This runs outside Vela: ${asUserError(error).message}\n`)),
  );
  return hosted ? show(hosted) : EXIT.notHosted;
}
