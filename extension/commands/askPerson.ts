import type { Subject } from '../protocol/approval';
import { APPROVAL_WAIT_MS } from '../sessions/approvals';
import type { Context } from './command';

/** Shows a card, and returns the id of what the yes has started; nothing if there is no window. `key` is what a retry repeats. */
export function askPerson(subject: Subject, key: unknown, context: Context): Promise<string | undefined> {
  const { host, caller, request, abort } = context;
  return host.approvals.ask({
    ...{ callerId: caller.id, requestId: request.id, subject, abort },
    key: [subject.kind, key],
    deadline: request.startedAt + APPROVAL_WAIT_MS,
    onShown: () => request.interactive && context.note('Waiting for your answer under Approvals in VS Code…\n'),
  });
}
