import { closeSync, existsSync, openSync, readSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { parseJson } from '../extension/platform/json';
import { readLines } from '../extension/platform/lines';
import type { Paths } from '../extension/platform/paths';
import { watchFile } from '../extension/platform/watchPath';
import type { CommandRequest } from '../extension/protocol/command';
import { sandboxed, serverSilent } from '../extension/protocol/errors';
import { SILENCE_LIMIT_MS } from '../extension/protocol/frames';
import { newId } from './origin';

const TOUCH_INTERVAL_MS = 500;
const CHUNK_BYTES = 256 * 1024;

/** Drops the request in the session's folder, and reads the answer from another until `onValue` returns true. */
export async function exchangeByFile(
  paths: Paths,
  request: CommandRequest,
  onValue: (value: unknown) => boolean,
): Promise<void> {
  const session = request.env.VELA_SESSION ?? '';
  const name = `${newId()}.json`;
  const [requestFile, replyFile] = [join(paths.requests(session), name), join(paths.replies(session), name)];
  try {
    // The environment is never stored, and the server would not trust a sandbox's anyway.
    writeFileSync(`${requestFile}.part`, JSON.stringify({ ...request, env: {} }), { mode: 0o600 });
    renameSync(`${requestFile}.part`, requestFile);
  } catch {
    throw sandboxed();
  }

  const lines = new PassThrough();
  let reply: number | undefined;
  let heardAt = Date.now();
  function readOn(): void {
    reply ??= existsSync(replyFile) ? openSync(replyFile, 'r') : undefined;
    while (reply !== undefined) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = readSync(reply, chunk);
      if (length === 0) return;
      heardAt = Date.now();
      lines.write(chunk.subarray(0, length));
    }
  }

  const watch = watchFile(replyFile, readOn);
  let timer: NodeJS.Timeout | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      readLines(lines, (line) => onValue(parseJson(line)) && resolve());
      timer = setInterval(() => {
        readOn();
        if (Date.now() - heardAt > SILENCE_LIMIT_MS || !existsSync(requestFile))
          return reject(serverSilent(SILENCE_LIMIT_MS / 1000));
        utimesSync(requestFile, new Date(), new Date());
      }, TOUCH_INTERVAL_MS);
      readOn();
    });
  } finally {
    watch.dispose();
    clearInterval(timer);
    if (reply !== undefined) closeSync(reply);
    rmSync(requestFile, { force: true });
  }
}
