import { createInterface } from 'node:readline/promises';
import { readAtMost } from '../extension/platform/lines';
import { notText, tooMuchInput } from '../extension/protocol/errors';

const MAX_STDIN_BYTES = 1024 * 1024;

export async function readStdin(): Promise<string> {
  const bytes = await readAtMost(process.stdin, MAX_STDIN_BYTES);
  process.stdin.destroy();
  if (!bytes) throw tooMuchInput(MAX_STDIN_BYTES);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw notText('The input');
  }
}

export async function askYesOrNo(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `).catch(() => ''), closed]);
  terminal.close();
  return /^\s*y(es)?\s*$/i.test(answer);
}
