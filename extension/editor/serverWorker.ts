import { dirname } from 'node:path';
import { Worker } from 'node:worker_threads';
import * as vscode from 'vscode';
import type { Paths } from '../platform/paths';
import { startServer } from '../protocol/startServer';
import { loadSchemas } from './loadSchemas';
import { showFailure } from './notices';

const RESTART_MS = 1000;
/** With a limit, running out of memory ends the worker and not the extension host. */
const MAX_HEAP_MB = 2048;
const MAX_YOUNG_HEAP_MB = 48;

/** Runs this window's candidate for the server, off the main thread. A headless one follows it if `needsSuccessor`. */
export function hostServer(bundle: string, paths: Paths, needsSuccessor: () => boolean): vscode.Disposable {
  const reported = new Set<string>();
  let worker: Worker | undefined;
  let timer: NodeJS.Timeout | undefined;

  function report(problem: string): void {
    if (!reported.has(problem)) showFailure(`Vela Sessions: ${problem}`);
    reported.add(problem);
  }

  function start(): void {
    worker = new Worker(bundle, {
      workerData: paths.home,
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB, maxYoungGenerationSizeMb: MAX_YOUNG_HEAP_MB },
    });
    worker.on('message', (message: unknown) => report(loadSchemas().WorkerReport.parse(message).problem));
    worker.on('error', (error) => report(`its server failed (${error.message}) and is being restarted.`));
    worker.on('exit', () => (timer = setTimeout(start, RESTART_MS)));
  }

  // Its start takes a processor for a while, which activation should not have to share.
  timer = setTimeout(start);
  return new vscode.Disposable(() => {
    clearTimeout(timer);
    void worker?.removeAllListeners('exit').terminate();
    if (needsSuccessor()) startServer(paths, { node: process.execPath, folder: dirname(bundle) });
  });
}
