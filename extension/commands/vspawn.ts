import { resolve } from 'node:path';
import * as z from 'zod/mini';
import { drivers } from '../agents';
import { taskMailId } from '../mailbox/dispatcher';
import type { Reply } from '../mailbox/receipts';
import { asObject } from '../platform/json';
import { plainText } from '../platform/plainText';
import type { SpawnWish } from '../protocol/approval';
import * as errors from '../protocol/errors';
import { View, type Session } from '../protocol/session';
import { shortId } from '../protocol/wording';
import { WorktreeMode, type WorkflowStatus } from '../protocol/workflow';
import type { Worktree } from '../protocol/worktree';
import type { SessionRecord } from '../sessions/sessions';
import { awaitReply, awaitWorkflow, replyTimeout } from './awaitReply';
import { command, type Command, type Context } from './command';
import { startIfAllowed } from './confirmSpawn';
import { textOf } from './messageParameters';
import { flag, list, optional, parameter, type Input } from './parameters';
import { requesterEnvironment } from './requester';
import type { Style } from './style';
import { workflowText } from './workflowText';

type Spawned = {
  session: Session;
  worktree?: Worktree;
  workflowId?: string;
  workflow?: WorkflowStatus;
} & Partial<Reply>;

const parameters = {
  task: list('<task...>', 'what it should do; - reads the task from stdin'),
  yes: flag('-y, --yes', 'start without asking the user'),
  ...(Object.fromEntries(drivers.map(({ name, title }) => [name, flag(`--${name}`, `start ${title}`)])) as object),
  agent: optional('--agent <name>', 'one of those, or an ACP agent from the setting vela.agents; your own by default'),
  model: optional('--model <name>', "one of the agent's models"),
  effort: optional('--effort <level>', "one of the agent's reasoning levels"),
  name: optional('--name <name>', "the session's name; the start of the task by default"),
  view: parameter('--view <view>', 'terminal or chat; your own by default', z.optional(View)),
  cwd: optional('--cwd <path>', 'its directory; the current one by default'),
  worktree: flag('--worktree', 'in a new git worktree, on a branch from HEAD; uncommitted edits stay behind'),
  skipSetup: flag('--skip-setup', "do not run the project's setup command in the worktree"),
  wait: flag('--wait', "wait for the end of the child's turn and print its answer, or for the end of the workflow"),
  timeout: replyTimeout,
  planExecute: flag('--plan-execute', 'start a workflow: a planner assigns the work to an executor, and reviews it'),
  splitTasks: flag('--split-tasks', 'the planner proposes several tasks, which the user confirms'),
  worktreeMode: parameter(
    '--worktree-mode <mode>',
    'none, shared, or each (the default with --split-tasks)',
    z.optional(WorktreeMode),
  ),
  planAgent: optional('--plan-agent <name>', "the planner's agent"),
  planModel: optional('--plan-model <name>', "the planner's model"),
  planEffort: optional('--plan-effort <level>', "the planner's reasoning level"),
  execAgent: optional('--exec-agent <name>', "the executors' agent"),
  execModel: optional('--exec-model <name>', "the executors' model"),
  execEffort: optional('--exec-effort <level>', "the executors' reasoning level"),
};

const OF_WORKFLOWS = [
  'splitTasks',
  'worktreeMode',
  'planAgent',
  'planModel',
  'planEffort',
  'execAgent',
  'execModel',
  'execEffort',
] as const;

function wishOf(input: Input<typeof parameters>, { request, caller }: Context): SpawnWish {
  const byFlag = drivers.map(({ name }) => name).filter((name) => asObject(input)[name]);
  const [agent = '', ...others] = new Set([...byFlag, ...(input.agent ? [input.agent] : [])]);
  const misplaced = input.planExecute ? undefined : OF_WORKFLOWS.find((name) => input[name]);
  if (others.length > 0) throw errors.usage(`choose one agent, not ${[agent, ...others].join(' and ')}.`);
  if (input.timeout !== undefined && !input.wait) throw errors.usage('--timeout goes with --wait.');
  if (misplaced) throw errors.usage(`${parameters[misplaced].syntax.split(' ')[0]} goes with --plan-execute.`);
  if (input.worktree && input.worktreeMode === 'none')
    throw errors.usage('--worktree contradicts --worktree-mode none.');
  const task = input.task.length === 0 ? '' : textOf(input.task, { request });

  // The plain model and effort are meant for the plain agent.
  const inherited = caller.agent ?? drivers[0].name;
  const plain = agent || (input.planAgent === input.execAgent && input.planAgent) || inherited;
  const isPlain = (own = agent): boolean => (own || inherited).toLowerCase() === plain.toLowerCase();
  if ((input.model ?? input.effort) && !isPlain(input.planAgent) && !isPlain(input.execAgent))
    throw errors.usage(`--model and --effort are for ${plain}, which has no role. Use --plan-model or --exec-model.`);
  const role = (own = agent, model?: string, effort?: string): Pick<SpawnWish, 'agent' | 'model' | 'effort'> => {
    return {
      agent: own,
      model: model ?? (isPlain(own) ? (input.model ?? '') : ''),
      effort: effort ?? (isPlain(own) ? (input.effort ?? '') : ''),
    };
  };
  return {
    ...role(input.planAgent, input.planModel, input.planEffort),
    ...{ task, name: input.name ?? '', view: input.view, skipsSetup: input.skipSetup },
    cwd: resolve(request.cwd, input.cwd ?? ''),
    worktrees: input.worktreeMode ?? (input.worktree ? 'shared' : null),
    workflow: input.planExecute
      ? { executor: role(input.execAgent, input.execModel, input.execEffort), isSplit: input.splitTasks }
      : null,
  };
}

async function startChild(wish: SpawnWish, yes: boolean, context: Context): Promise<SessionRecord> {
  const { host, caller, request } = context;
  const { spawns, sessions, approvals, requesters, worktreeStore } = host;
  const env = await requesterEnvironment(context);
  requesters.remember(caller.id, env);
  const card = approvals.all().find(({ requestId, result }) => requestId === request.id && result);
  const earlier = sessions.createdBy(request.id) ?? sessions.get(card?.result);
  const id = earlier?.id ?? (await startIfAllowed(wish, await spawns.prepare(wish, caller, env), yes, context));
  const worktree = worktreeStore.all().find(({ sessionId }) => sessionId === id);
  if (worktree?.setup && worktree.state === 'setting-up' && request.interactive)
    context.note('Running the setup command…\n');
  return spawns.finish(id, env);
}

async function spawn(input: Input<typeof parameters>, context: Context): Promise<Spawned> {
  const { host, caller } = context;
  const child = await startChild(wishOf(input, context), input.yes, context);
  const workflowId = host.workflowStore.of(child.id)?.id;
  const worktree = host.worktreeStore.all().find(({ sessionId }) => sessionId === child.id);
  const wait = async (): Promise<Partial<Spawned>> =>
    workflowId
      ? { workflow: await awaitWorkflow(workflowId, input.timeout, context) }
      : awaitReply(taskMailId(child.id), child, input.timeout, context);
  const answer = input.wait ? await host.receipts.asWaiter(caller, child, wait) : {};
  return {
    session: host.catalogue.describe(host.sessions.get(child.id) ?? child),
    ...{ worktree: worktree && host.overview.describe(worktree), workflowId, ...answer },
  };
}

function spawnedText(
  { session, worktree, workflowId, workflow, reply }: Spawned,
  _input: unknown,
  style: Style,
): string {
  const id = shortId(workflowId ?? session.id);
  const origin = worktree && (worktree.base === worktree.commit ? 'a detached HEAD' : worktree.base);
  const next = workflowId
    ? `Workflow ${workflowId}. Follow it: vflow status ${id}`
    : `Wait for it: vstat ${id} --follow    Read it: vrefer ${id}`;
  const ending = workflow
    ? `\n${workflowText(workflow, style)}`
    : reply === undefined
      ? style('dim', next)
      : `\n${plainText(reply)}`;
  const about = worktree
    ? [
        `Branch ${worktree.branch}, from ${origin} at ${shortId(worktree.commit)}. Uncommitted edits stay behind. VELA_PORT is ${worktree.port}.`,
        ...worktree.notes,
      ]
    : [];
  return [
    `Started ${style('bold', session.name)} (${session.agent}, ${shortId(session.id)}) in ${plainText(session.cwd)}`,
    ...about.map(plainText),
    ending,
  ].join('\n');
}

export const vspawn: Command = command({
  name: 'vspawn',
  summary: 'Start a child session, with the task as its first message. It sees nothing of this conversation.',
  parameters,
  examples: [
    'vspawn "Write tests for src/parser.ts and run them"',
    'vspawn --yes --codex --effort high --name review "Review the last commit"',
    'vspawn --yes --wait --view chat "Which tests cover src/parser.ts?"',
    'vspawn --yes --worktree --cwd ../api - < task.md',
    'vspawn --plan-execute --split-tasks --exec-agent codex "Add CSV, JSON and XML export"',
  ],
  run: spawn,
  text: spawnedText,
});

export const vspawnTree: Command = command({
  name: 'vspawn-tree',
  summary: 'Start a child session in a git worktree of its own: vspawn with --worktree.',
  parameters,
  examples: [
    'vspawn-tree "Upgrade to React 19 and fix what breaks"',
    'vspawn-tree --yes --codex --name cache - < task.md',
  ],
  run: (input, context) => spawn({ ...input, worktree: true }, context),
  text: spawnedText,
});
