import { resolve } from 'node:path';
import * as z from 'zod/mini';
import { drivers } from '../agents';
import { taskMailId } from '../mailbox/dispatcher';
import type { Reply } from '../mailbox/receipts';
import { asObject } from '../platform/json';
import { oneLine, plainText } from '../platform/plainText';
import * as errors from '../protocol/errors';
import { View } from '../protocol/session';
import { shortId } from '../protocol/wording';
import { CONFIRMATION_WAIT_MS } from '../sessions/confirmations';
import type { Plan, Wish } from '../sessions/launcher';
import type { SessionRecord } from '../sessions/sessions';
import { awaitReply, replyTimeout } from './awaitReply';
import { command, Need, type Context } from './command';
import { flag, list, optional, parameter } from './parameters';
import { requesterEnvironment } from './requester';

const TASK_PREVIEW_LENGTH = 300;

function taskOf(words: string[], { request }: Context): string {
  const task = words.length === 1 && words[0] === '-' ? request.stdin : words.join(' ');
  if (task === undefined) throw new Need({ type: 'need-stdin' });
  if (!task.trim()) throw errors.usage('the task is empty. Say what the new session should do.');
  return task;
}

/** Another agent has other rules, and another directory may hold a configuration that the caller wrote itself. */
function reachGained(plan: Plan, { caller, sandboxed }: Context): string | undefined {
  if (!sandboxed) return undefined;
  if (plan.driver.name !== caller.agent) return 'start another kind of agent';
  return plan.cwd === caller.cwd ? undefined : 'start an agent in another directory';
}

async function startConfirmed(
  plan: Plan,
  start: () => Promise<SessionRecord>,
  context: Context,
): Promise<SessionRecord> {
  const { host, caller, request, abort, sandboxed } = context;
  const { driver, cwd, model, effort, name } = plan;
  const task = plan.task ?? '';
  const choices = [model, effort].filter(Boolean).join(', ');
  const what = `${driver.title}${choices && ` (${choices})`} in ${plainText(cwd)}: “${oneLine(task, TASK_PREVIEW_LENGTH)}”`;
  const isAnswered = request.answer !== undefined && !sandboxed;
  const started = isAnswered
    ? undefined
    : await host.confirmations.run({
        caller,
        question: {
          kind: 'confirm',
          question: `“${host.catalogue.nameOf(caller)}” wants to start ${what}`,
          action: 'Start',
          fullText: oneLine(task, TASK_PREVIEW_LENGTH) === task ? undefined : task,
        },
        subject: [driver.name, cwd, model, effort, name, task],
        deadline: request.startedAt + CONFIRMATION_WAIT_MS,
        abort,
        action: start,
      });
  if (started) return started;
  const reach = reachGained(plan, context);
  if (reach) throw errors.needsPerson(reach);
  if (isAnswered && !request.answer) throw errors.declined();
  if (isAnswered) return start();
  // An agent's tool may have a terminal too, but no person at it.
  if (request.interactive && caller.agent === null) throw new Need({ type: 'need-answer', text: `Start ${what}?` });
  throw errors.nobodyToConfirm();
}

async function startChild(wish: Omit<Wish, 'parent' | 'env'>, yes: boolean, context: Context): Promise<SessionRecord> {
  const { host, caller, request } = context;
  const { launcher } = host;
  const env = await requesterEnvironment(context);
  const earlier = host.sessions.createdBy(request.id);
  if (earlier) return launcher.rejoin(earlier, env, {});
  const plan = await launcher.plan({ ...wish, parent: caller, env });
  const start = (): Promise<SessionRecord> => launcher.start(request.id, plan, {});
  const needsYes = reachGained(plan, context) !== undefined || (!yes && host.settings.current.spawn.confirm);
  return needsYes ? startConfirmed(plan, start, context) : start();
}

export const vspawn = command({
  name: 'vspawn',
  summary: 'Start a child session, with the task as its first message. It sees nothing of this conversation.',
  parameters: {
    task: list('<task...>', 'what it should do; - reads the task from stdin'),
    yes: flag('-y, --yes', 'start without asking the user'),
    ...(Object.fromEntries(drivers.map(({ name, title }) => [name, flag(`--${name}`, `start ${title}`)])) as object),
    agent: optional('--agent <name>', `${drivers.map(({ name }) => name).join(' or ')}; your own by default`),
    model: optional('--model <name>', "one of the agent's models"),
    effort: optional('--effort <level>', "one of the agent's reasoning levels"),
    name: optional('--name <name>', "the session's name; the start of the task by default"),
    view: parameter('--view <view>', 'terminal or chat; your own by default', z.optional(View)),
    cwd: optional('--cwd <path>', 'its directory; the current one by default'),
    wait: flag('--wait', "wait for the end of the child's turn, and print its answer"),
    timeout: replyTimeout,
  },
  examples: [
    'vspawn "Write tests for src/parser.ts and run them"',
    'vspawn --yes --codex --effort high --name review "Review the last commit"',
    'vspawn --yes --wait --view chat "Which tests cover src/parser.ts?"',
    'vspawn --yes --cwd ../api - < task.md',
  ],

  async run(input, context) {
    const { host, caller, request } = context;
    const byFlag = drivers.map(({ name }) => name).filter((name) => asObject(input)[name]);
    const [agent, ...others] = new Set([...byFlag, ...(input.agent ? [input.agent] : [])]);
    if (others.length > 0) throw errors.usage(`choose one agent, not ${[agent, ...others].join(' and ')}.`);
    if (input.timeout !== undefined && !input.wait) throw errors.usage('--timeout goes with --wait.');
    const task = taskOf(input.task, context);

    const { name, model, effort, view, yes } = input;
    const cwd = resolve(request.cwd, input.cwd ?? '');
    const child = await startChild({ cwd, agent, task, name, model, effort, view }, yes, context);
    const wait = (): Promise<Partial<Reply>> => awaitReply(taskMailId(child.id), child, input.timeout, context);
    const answer = input.wait ? await host.receipts.asWaiter(caller, child, wait) : {};
    return { session: host.catalogue.describe(host.sessions.get(child.id) ?? child), ...answer };
  },

  text({ session, reply }, _input, style) {
    const id = shortId(session.id);
    const started = `Started ${style('bold', session.name)} (${session.agent}, ${id}) in ${plainText(session.cwd)}\n`;
    if (reply !== undefined) return `${started}\n${plainText(reply)}`;
    return started + style('dim', `Wait for it: vstat ${id} --follow    Read it: vrefer ${id}`);
  },
});
