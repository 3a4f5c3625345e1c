import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import * as z from 'zod/mini';
import { logFailure, logTo } from '../platform/log';
import { dataFolder, Paths } from '../platform/paths';
import { keepCompiledCode } from '../platform/runtime';
import { asUserError, EXIT } from '../protocol/errors';
import { standForElection } from './candidate';

const EDITOR_RETRY_MS = 10_000;

const paths = new Paths(parentPort ? z.string().parse(workerData) : dataFolder(process.env));
logTo(paths.log);
process.on('unhandledRejection', logFailure);

async function serveInEditor(report: (problem: string) => void): Promise<never> {
  for (;;) {
    await standForElection(paths, 'editor').catch((error: unknown) => report(asUserError(error).message));
    await sleep(EDITOR_RETRY_MS);
  }
}

async function serveHeadless(): Promise<number> {
  const isOnDemand = process.argv.includes('--on-demand');
  const announce = (): void => console.log(`Serving ${paths.home} on ${paths.serverSocket} (pid ${process.pid})`);
  if (isOnDemand) keepCompiledCode();
  try {
    if (!isOnDemand) console.log('Waiting to serve; a VS Code window or a newer version goes first. Ctrl+C ends this.');
    await standForElection(paths, isOnDemand ? 'on-demand' : 'by-hand', announce);
    return EXIT.ok;
  } catch (error) {
    console.error(`vela serve: ${asUserError(error).message}`);
    return EXIT.failure;
  }
}

if (parentPort) void serveInEditor((problem) => parentPort?.postMessage({ problem }));
else void serveHeadless().then((code) => process.exit(code));
