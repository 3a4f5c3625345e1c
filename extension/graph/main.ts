import * as z from 'zod/mini';
import { errorMessage } from '../platform/failures';
import { parseJson } from '../platform/json';
import { readLines } from '../platform/lines';
import { graphFailed, UserError } from '../protocol/errors';
import { graphQueries, type FromGraph, type GraphQuery } from '../protocol/graph';
import { CheckoutIndex } from './checkoutIndex';
import { loadLibrary } from './library';
import { answers, type Given } from './queries';

// One checkout's code graph, on the Node that comes with the library. It answers lines of JSON until its input ends.

const Request = z.object({
  id: z.int(),
  query: z.enum(Object.keys(graphQueries) as GraphQuery[]),
  params: z.unknown(),
});

const [bundle = '', root = ''] = process.argv.slice(2);
// On a line of its own, whatever the library has printed.
const send = (message: FromGraph): void => void process.stdout.write(`\n${JSON.stringify(message)}\n`);
const library = loadLibrary(bundle);
const index = new CheckoutIndex(library, root, send);

async function serve(line: string): Promise<void> {
  const { id, query, params } = Request.parse(parseJson(line));
  try {
    const answer = answers[query] as (params: unknown, given: Given) => unknown;
    const given = { graph: await index.current(), index, library };
    send({ type: 'result', id, result: await answer(graphQueries[query].params.parse(params), given) });
  } catch (error) {
    const { code, message } = error instanceof UserError ? error : graphFailed(errorMessage(error));
    send({ type: 'failure', id, code, message });
  }
}

let queue = Promise.resolve();
readLines(process.stdin, (line) => void (queue = queue.then(() => serve(line))));
// An indexing that this cuts short is marked so, and the next process takes it up.
process.stdin.on('end', () => process.exit());
process.stdout.on('error', () => process.exit());
