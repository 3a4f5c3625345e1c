import { writeFileSync } from 'node:fs';
import { errorCode } from '../platform/failures';
import type { Paths } from '../platform/paths';
import { bundlePath, ownRuntime, startDetached } from '../platform/runtime';
import type { Origin } from './command';
import { dataFolderUnusable } from './errors';
import { HEADER_BYTES, jobFiles, TAIL_BYTES, type JobOrder } from './jobFiles';

const SUPERVISOR_FLAGS = ['--max-semi-space-size=1'];
/** A job outlives its agent, and does not run on the editor's runtime. */
const NOT_FOR_JOBS = /^(VELA_(LAUNCH|HOOKS)|ELECTRON_RUN_AS_NODE)$/;

function claimFolder({ id, folders }: JobOrder): string {
  let failure: unknown;
  for (const folder of folders) {
    try {
      writeFileSync(jobFiles(folder, id).status, ' '.repeat(HEADER_BYTES + TAIL_BYTES), { flag: 'wx', mode: 0o600 });
      return folder;
    } catch (error) {
      failure = error;
      if (errorCode(error) === 'ENOSPC') break;
    }
  }
  throw dataFolderUnusable(folders[0] ?? '', failure);
}

/** Starts a job's supervisor from this process, so that the job has this process's sandbox and no more. */
export function startJob(paths: Paths, order: JobOrder, { cwd, env }: Origin): void {
  const runtime = ownRuntime();
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !NOT_FOR_JOBS.test(name)));
  const input = JSON.stringify({ ...order, folders: [claimFolder(order)], cwd, env: kept });
  startDetached(paths, runtime, [...SUPERVISOR_FLAGS, bundlePath(runtime, 'supervisor')], input);
}
