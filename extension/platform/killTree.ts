import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { listProcesses, withVariable, type ProcessId, type ProcessInfo } from './processes';

const GRACE_MS = 3000;
const KILL_WAIT_MS = 2000;
const POLL_MS = 40;

export interface Tree {
  root: ProcessId | undefined;
  /** `NAME=value` that members inherit. It finds those whose parent has gone, such as daemons. */
  mark: string;
}

export interface KillOptions {
  graceMs?: number;
  send?: (pid: number, signal: NodeJS.Signals) => void;
}

const keyOf = ({ pid, started }: ProcessId): string => `${pid} ${started}`;

/** Remembers members between rounds, since a child loses its link to the tree when its parent dies. */
async function findMembers(tree: Tree, known: Set<string>): Promise<ProcessInfo[]> {
  const all = (await listProcesses()).filter(({ pid }) => pid !== process.pid);
  const members = new Set([...all.filter((info) => known.has(keyOf(info))), ...(await withVariable(all, tree.mark))]);
  for (const member of members) {
    known.add(keyOf(member));
    for (const info of all) if (info.parentPid === member.pid) members.add(info);
  }
  return [...members];
}

/** Windows has no signal that a console program could catch, so there the first is final. */
function signal(pid: number, name: NodeJS.Signals): void {
  if (process.platform !== 'win32') process.kill(pid, name);
  else execFile('taskkill.exe', ['/f', '/pid', String(pid)], { windowsHide: true }, () => undefined);
}

/** Ends a process and all that it started: TERM, then KILL after a grace period. Returns the pids that outlived both. */
export async function killTree(tree: Tree, options: KillOptions = {}): Promise<number[]> {
  const { graceMs = GRACE_MS, send = signal } = options;
  const known = new Set(tree.root ? [keyOf(tree.root)] : []);
  const asked = new Set<string>();
  const killAt = Date.now() + graceMs;
  for (;;) {
    const members = await findMembers(tree, known);
    if (members.length === 0 || Date.now() > killAt + KILL_WAIT_MS) return members.map(({ pid }) => pid);
    for (const member of members) {
      try {
        if (Date.now() >= killAt) send(member.pid, 'SIGKILL');
        else if (!asked.has(keyOf(member))) send(member.pid, 'SIGTERM');
      } catch {
        // Either it has just ended, or it is not ours to signal and will be returned as a survivor.
      }
      asked.add(keyOf(member));
    }
    await sleep(POLL_MS);
  }
}
