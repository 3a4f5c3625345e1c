import type { Readable } from 'node:stream';

/**
 * Calls `onLine` for each LF-ended line; Node's `readline` would also break at U+2028.
 * A line longer than the limit destroys the stream.
 */
export function readLines(stream: Readable, onLine: (line: string) => void, maxLineLength = Infinity): void {
  let unfinished = '';
  stream.setEncoding('utf8');
  stream.on('data', (chunk: string) => {
    let start = 0;
    for (let end = chunk.indexOf('\n'); end !== -1; end = chunk.indexOf('\n', start)) {
      const line = unfinished + chunk.slice(start, end);
      unfinished = '';
      start = end + 1;
      onLine(line);
    }
    unfinished += chunk.slice(start);
    if (unfinished.length > maxLineLength) stream.destroy(new Error(`a line is over ${maxLineLength} characters`));
  });
}

/** The stream's bytes, or `undefined` as soon as there are more than `maxBytes`. */
export async function readAtMost(stream: Readable, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Drains a stream, and gives its last words on demand. */
export function keepTail(stream: Readable, maxLength = 2000): () => string {
  let tail = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => (tail = (tail + chunk).slice(-maxLength)));
  return () => tail.trim();
}
