import * as z from 'zod/mini';
import { checkSize } from '../mailbox/mailbox';
import { usage } from '../protocol/errors';
import { MAX_PROMPT_BYTES, MAX_TELL_BYTES } from '../protocol/mail';
import type { WorkflowStatus } from '../protocol/workflow';
import { readProposal } from '../workflows/proposal';
import { isActive, type Step } from '../workflows/workflow';
import { command, type Context } from './command';
import { messageId, messageIdOf, round, textOf } from './messageParameters';
import { list, optional, parameter } from './parameters';
import { workflowText } from './workflowText';

export const ACTIONS = ['status', 'stop', 'propose', 'dispatch', 'accept', 'block'] as const;

const AFTERWARDS: Partial<Record<(typeof ACTIONS)[number], string>> = {
  propose: 'The user now reviews the tasks in VS Code. End your turn: you will be told.',
  dispatch: 'End your turn when you have nothing else to hand on: the report wakes you.',
};

/** The caller's own if it is a role in one; else those that are under way, or that it started. */
function overview({
  host: { workflowStore, workflows, sessions },
  caller,
}: Context): WorkflowStatus | { workflows: WorkflowStatus[] } {
  const own = workflowStore.of(caller.id);
  const listed = workflowStore
    .all()
    .filter((each) => isActive(each) || sessions.get(each.plannerId)?.parentId === caller.id);
  return own ? workflows.status(own) : { workflows: listed.map((each) => workflows.status(each)) };
}

export const vflow = command({
  name: 'vflow',
  summary: 'Show or stop a workflow, or take one of its steps. "vspawn --plan-execute" starts one.',
  parameters: {
    action: parameter('<action>', ACTIONS.join(', '), z.enum(ACTIONS, `must be one of ${ACTIONS.join(', ')}`)),
    id: optional('[workflow-id]', "a workflow's or a task's id, or its first 8 characters"),
    message: list('[message...]', 'the tasks as JSON, the assignment or the reason; read from stdin if left out'),
    round,
    messageId,
  },
  examples: [
    'vflow status 1a2b3c4d',
    `vflow propose 1a2b3c4d '{"tasks":[{"name":"CSV","prompt":"Add CSV export to src/export.ts"}]}'`,
    'vflow dispatch 5e6f7a8b --round 2 "Quote the fields that hold commas"',
    'vflow accept 5e6f7a8b --round 2',
    'vflow block 5e6f7a8b "The API key has expired"',
    'vflow stop 1a2b3c4d',
  ],
  isQuick: ({ action }) => action === 'status',

  run(input, context) {
    const { host, caller } = context;
    const { workflows, workflowStore, sessions } = host;
    const { action, id: reference } = input;
    if (reference === undefined && action === 'status') return overview(context);
    if (reference === undefined) throw usage(`${action} needs the id of a workflow or a task. See "vflow --help".`);
    const { workflow, task } = workflowStore.require(reference);
    if (action === 'status') return workflows.status(workflow);
    const id = messageIdOf(input.messageId, context);
    if (action === 'stop') return workflows.status(workflows.stop(reference, caller, id));

    const text = action === 'accept' ? '' : textOf(input.message, context);
    if (action !== 'accept') checkSize(text, [], action === 'propose' ? MAX_PROMPT_BYTES : MAX_TELL_BYTES);
    const by = (sessions.agentOver(caller) ?? caller).id;
    const taskId = (task ?? (workflow.tasks.length === 1 ? workflow.tasks[0] : undefined))?.id ?? '';
    const step: Step =
      action === 'propose'
        ? { kind: action, by, tasks: readProposal(text) }
        : { kind: action, by, taskId, round: input.round, text };
    const after = workflows.take(workflow.id, step, id);
    if (action === 'propose' && host.windows.all.length === 0)
      context.note('vflow: no VS Code window is connected. The tasks wait for one.\n');
    return workflows.status(after);
  },

  text: (result, { action }, style) =>
    'workflows' in result
      ? result.workflows.map((each) => workflowText(each, style)).join('\n\n') || 'no workflows'
      : [workflowText(result, style), AFTERWARDS[action] ?? ''].join('\n'),
});
