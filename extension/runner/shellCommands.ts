import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { constants } from 'node:os';
import { killTree } from '../platform/killTree';
import { plainText } from '../platform/plainText';
import { processLookup } from '../platform/processes';
import type { Launch } from '../protocol/runner';
import type { ChatLog } from './chatLog';

/** For the last output, when something that the command left behind holds its pipes open. */
const DRAIN_MS = 200;

/** What a person runs from a chat with `!` and `!!`. */
export class ShellCommands {
  private readonly stoppers = new Map<string, () => Promise<unknown>>();

  constructor(
    private readonly launch: Launch,
    private readonly log: ChatLog,
  ) {}

  get count(): number {
    return this.stoppers.size;
  }

  /** Resolves with an account of it for the agent. */
  run(command: string, isShared: boolean): Promise<string> {
    const { log } = this;
    const { cwd, env } = this.launch;
    const id = log.newId();
    const mark = randomBytes(6).toString('hex');
    const item = { id, kind: 'shell', command, isShared } as const;
    log.put({ ...item, text: '', status: 'running' });
    const child = spawn(command, {
      shell: process.platform === 'win32' || env.SHELL || true,
      ...{ cwd, env: { ...env, VELA_COMMAND: mark }, windowsHide: true },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const root = processLookup().then((lookUp) => lookUp(child.pid ?? 0));
    this.stoppers.set(id, async () => killTree({ root: await root, mark: `VELA_COMMAND=${mark}` }));
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding('utf8').on('data', (text: string) => log.append(id, text));
    return new Promise<number>((resolve) => {
      child.on('error', (error) => (log.append(id, error.message), resolve(127)));
      child.on('exit', (code, signal) => {
        const finish = (): void => resolve(signal ? 128 + constants.signals[signal] : (code ?? 0));
        child.on('close', finish);
        setTimeout(finish, DRAIN_MS);
      });
    }).then((exitCode) => {
      const text = plainText(log.get(id)?.text ?? '');
      this.stoppers.delete(id);
      log.put({ ...item, text, exitCode, status: exitCode === 0 ? 'done' : 'failed' });
      return `I ran this command:\n$ ${command}\nIt exited with code ${exitCode}${text ? ` and printed:\n${text}` : '.'}`;
    });
  }

  /** False if it is not one of these. */
  stop(id: string): boolean {
    void this.stoppers.get(id)?.();
    return this.stoppers.has(id);
  }
}
