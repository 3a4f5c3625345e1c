import { checkSize } from '../mailbox/mailbox';
import type { Receipt } from '../mailbox/receipts';
import { stepRefused, usage, UserError } from '../protocol/errors';
import { MAX_TELL_BYTES } from '../protocol/mail';
import type { SessionRecord } from '../sessions/sessions';
import type { Context } from './command';
import { textOf } from './messageParameters';

const LOOKS_LIKE_ID = /^[\da-f-]{8,36}$/i;

/** The planner may be named or left out. A lone word names it only if it could not well be the report. */
function withoutPlanner(
  operands: string[],
  planner: SessionRecord,
  { host: { catalogue }, caller }: Context,
): string[] {
  const [first = '', ...rest] = operands;
  if (first === 'planner') return rest;
  let named: SessionRecord;
  try {
    named = catalogue.resolve(first, caller);
  } catch (error) {
    if (error instanceof UserError) return operands;
    throw error;
  }
  const isExact = LOOKS_LIKE_ID.test(first) || first === '@parent' || first === catalogue.nameOf(named);
  if (named.id === planner.id) return isExact || rest.length === 1 ? rest : operands;
  if (isExact && rest.length === 1)
    throw stepRefused(`A report goes to the planner, and "${first}" is another session`);
  return operands;
}

/** `vtell --report`: an executor's step. */
export async function report(
  operands: string[],
  round: number | undefined,
  id: string,
  context: Context,
): Promise<Receipt> {
  const { host, caller, abort } = context;
  const { workflowStore, workflows, sessions, catalogue, receipts } = host;
  if (round === undefined) throw usage('--report needs --round, with the number that the assignment came with.');
  const by = (sessions.agentOver(caller) ?? caller).id;
  const workflow = workflowStore.of(by);
  const task = workflow?.tasks.find(({ executorId }) => executorId === by);
  if (!workflow || !task) throw stepRefused("Only a workflow's executor may report, and this session is none");
  const planner = catalogue.resolve(workflow.plannerId);
  const text = textOf(withoutPlanner(operands, planner, context), context);
  checkSize(text, [], MAX_TELL_BYTES);
  context.announce(id);
  workflows.take(workflow.id, { kind: 'report', by, taskId: task.id, round, text }, id);
  if (!planner.host)
    return { receipt: 'queued', reason: 'the planner has stopped, and gets it once it has been resumed' };
  return receipts.receipt(id, planner, abort);
}
