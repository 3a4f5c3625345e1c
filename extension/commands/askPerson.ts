import type { Subject } from '../protocol/approval';
import { APPROVAL_WAIT_MS } from '../sessions/approvals';
import type { Context } from './command';

/** Shows a card, and returns the id of what the yes has started; nothing if there is no window. `key` is what a retry repeats. */
export const askPerson = (
  subject: Subject,
  key: unknown,
  { host, caller, request, abort }: Context,
): Promise<string | undefined> =>
  host.approvals.ask({
    ...{ callerId: caller.id, requestId: request.id, subject, abort },
    key: [subject.kind, key],
    deadline: request.startedAt + APPROVAL_WAIT_MS,
  });
