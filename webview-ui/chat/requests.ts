import { errorMessage } from '../../extension/platform/failures';
import { Signal } from '../../extension/platform/signal';
import type { ChatAction } from '../../extension/protocol/chat';
import type { FromConversation, PageReply, PageRequest, ToConversation } from '../../extension/protocol/webview';
import { editor } from '../host';

const waiting = new Map<number, { resolve: (value: never) => void; reject: (error: Error) => void }>();
let lastId = 0;

/** What the page shows above the composer, or nothing. */
export const problems = new Signal<string | undefined>();
export const showProblem = (error: unknown): void => problems.emit(errorMessage(error));

export const send = (message: FromConversation): void => editor.postMessage(message);

export const ask = <R extends PageRequest>(request: R): Promise<PageReply<R>> =>
  new Promise((resolve, reject) => {
    waiting.set(++lastId, { resolve, reject });
    send({ type: 'request', id: lastId, request });
  });

/** For a request whose only answer of interest is a failure. */
export const tell = (request: PageRequest): void => void ask(request).catch(showProblem);

export const act = (action: ChatAction): void => tell({ type: 'act', action });

export function settle(answer: Extract<ToConversation, { type: 'reply' | 'refusal' }>): void {
  const asker = waiting.get(answer.id);
  waiting.delete(answer.id);
  if (answer.type === 'reply') asker?.resolve(answer.value as never);
  else asker?.reject(new Error(answer.message));
}
