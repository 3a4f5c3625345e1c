import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Runtime } from '../platform/runtime';
import type { Document } from './markdown';

export type ReadDocument = (bytes: Uint8Array) => Document;

/** The parsers are large, and most servers never read a note. */
export function lazyMarkdown({ folder }: Runtime): ReadDocument {
  const path = join(folder, 'markdown.js');
  let read: ReadDocument | undefined;
  return (bytes) => (read ??= (createRequire(path)(path) as { readDocument: ReadDocument }).readDocument)(bytes);
}
