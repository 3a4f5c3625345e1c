import { call } from '../extension/protocol/call';
import { EXIT } from '../extension/protocol/errors';
import type { Attachable } from '../extension/protocol/methods';
import type { Appearance } from '../extension/protocol/runner';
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
  json?: boolean;
}

const hasTerminal = (): boolean => process.stdin.isTTY && process.stdout.isTTY;

/** Some terminals give their colours as `foreground;background`, in palette numbers. */
const appearance = (): Appearance => ({
  size: hasTerminal() ? terminalSize() : undefined,
  light: /;(7|15)$/.test(process.env.COLORFGBG ?? ''),
});

function show({ session, socket }: Attachable, json: boolean | undefined): Promise<number> | number {
  if (socket && hasTerminal() && !json) return attach(session, socket);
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
