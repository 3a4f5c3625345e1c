import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Runtime } from '../platform/runtime';
import type * as Bundle from './markdown';

export type Markdown = () => typeof Bundle;

/** The parsers are large, and most servers never read a note. */
export function lazyMarkdown({ folder }: Runtime): Markdown {
  const path = join(folder, 'markdown.js');
  let loaded: typeof Bundle | undefined;
  return () => (loaded ??= createRequire(path)(path) as typeof Bundle);
}
