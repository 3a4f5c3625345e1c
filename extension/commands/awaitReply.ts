import * as z from 'zod/mini';
import type { Reply } from '../mailbox/receipts';
import { maskCredentials } from '../platform/credentials';
import { withoutEscapes } from '../platform/plainText';
import { noAnswer, timedOut, workflowUnfinished } from '../protocol/errors';
import { isOver, shortId } from '../protocol/wording';
import type { WorkflowStatus } from '../protocol/workflow';
import type { SessionRecord } from '../sessions/sessions';
import type { Context } from './command';
import { parameter, wholeNumber } from './parameters';

const DEFAULT_TIMEOUT_S = 600;
const MAX_TIMEOUT_S = 86_400;

const ENDINGS = {
  interrupted: 'its turn was interrupted',
  'api-error': 'its turn ended in an API error',
  'usage-limit': 'it has reached a usage limit',
  ended: 'the session ended',
  unseen: 'we cannot see its turns in this view',
};

export const replyTimeout = parameter(
  '--timeout <seconds>',
  `how long --wait lasts (${DEFAULT_TIMEOUT_S})`,
  z.optional(wholeNumber(0, MAX_TIMEOUT_S)),
);

/** What a session answers to one message. Without a whole answer the command fails, and still prints what there is. */
export async function awaitReply(
  messageId: string,
  session: SessionRecord,
  timeoutS = DEFAULT_TIMEOUT_S,
  context: Context,
): Promise<Partial<Reply>> {
  const { host, request, abort } = context;
  const answer = await host.receipts.reply(messageId, session, request.startedAt + timeoutS * 1000, abort);
  const now = host.sessions.get(session.id) ?? session;
  const id = shortId(session.id);
  if (!answer) {
    const asking = now.turn === 'asking' ? ' It is waiting for a person.' : '';
    context.failWith(
      timedOut(`No answer in ${timeoutS} s.${asking} Nothing was cancelled. Watch it with "vstat ${id} --follow".`),
    );
    return {};
  }
  if (answer.ending !== 'finished')
    context.failWith(
      noAnswer(host.catalogue.nameOf(now), ENDINGS[answer.ending] + (now.detail ? ` (${now.detail})` : ''), id),
    );
  return { ...answer, reply: maskCredentials(withoutEscapes(answer.reply)) };
}

/** Waits until a workflow is over, or can only go on with a person's help. */
export async function awaitWorkflow(
  id: string,
  timeoutS = DEFAULT_TIMEOUT_S,
  context: Context,
): Promise<WorkflowStatus> {
  const { host, request, abort } = context;
  const { workflows, workflowStore, catalogue } = host;
  const now = (): WorkflowStatus => workflows.status(workflowStore.require(id).workflow);
  const isSettled = (): boolean => {
    if (!workflowStore.get(id)) return true;
    const status = now();
    // The planner may yet unblock it.
    const { state, queued } = catalogue.status(catalogue.resolve(status.plannerId));
    return isOver(status) || (status.state === 'blocked' && state !== 'working' && queued === 0);
  };
  const hasSettled = await catalogue.changed.until(isSettled, request.startedAt + timeoutS * 1000 - Date.now(), abort);
  const { state } = now();
  if (!hasSettled)
    context.failWith(
      timedOut(`It has not ended in ${timeoutS} s. Nothing was cancelled. See "vflow status ${shortId(id)}".`),
    );
  else if (state !== 'completed') context.failWith(workflowUnfinished(id, state));
  return now();
}
