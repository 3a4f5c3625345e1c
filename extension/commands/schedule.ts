import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import * as z from 'zod/mini';
import { agentHome } from '../agents/agent';
import type { Environment } from '../platform/environment';
import { plainText, plural } from '../platform/plainText';
import { needsPerson, notFromSandbox, onlyInChat, usage } from '../protocol/errors';
import type { Schedule, ScheduleWish } from '../protocol/schedule';
import { View } from '../protocol/session';
import { localTime, shortId } from '../protocol/wording';
import type { ScheduleRecord } from '../schedules/schedules';
import type { Plan } from '../sessions/launcher';
import { existingFolder, projectOf } from '../sessions/projects';
import { askPerson } from './askPerson';
import { velaCommand } from './command';
import type { Host } from './host';
import { textOf } from './messageParameters';
import { list, optional, parameter, required } from './parameters';
import { environmentOfAnyone } from './requester';
import { table } from './style';

const schedule = required('<schedule>', 'its id, the first 8 characters of that, its name or a unique part of it');

/** Refuses now whatever would keep every run from starting. */
async function check(
  { cron, prompt, agent, model, effort, view, cwd }: ScheduleWish,
  env: Environment,
  host: Host,
): Promise<Plan> {
  host.schedules.firstTime(cron);
  if (!prompt.trim()) throw usage('the prompt is empty. Say what each run should do.');
  const chosen = { agent: agent || undefined, model: model ?? undefined, effort: effort ?? undefined };
  const wish = { ...chosen, parent: undefined, task: prompt, cwd, env };
  const plan = await host.launcher.plan({ ...wish, view: view ?? undefined });
  if (plan.view === 'chat' || (await plan.driver.routes(plan)).state) return plan;
  // A run whose end we cannot see would hold up every later one.
  if (view) throw onlyInChat(plan.driver.title, 'be scheduled');
  return host.launcher.plan({ ...wish, view: 'chat' });
}

const planned = (wish: ScheduleWish, { driver, cwd, view }: Plan): ScheduleWish => ({
  ...wish,
  agent: driver.name,
  cwd,
  view: view === 'chat' ? view : wish.view,
});

const store = (requestId: string, wish: ScheduleWish, plan: Plan, { schedules }: Host): ScheduleRecord =>
  schedules.add({
    ...planned(wish, plan),
    ...{ id: randomUUID(), requestId, project: plan.project, agentHome: agentHome(plan.driver, plan.env) },
  });

/** Adds the schedules that a person allows on a card, whether or not their command still waits. */
export function scheduleApproved(host: Host): void {
  host.approvals.handle('schedule', {
    async accept({ id, callerId, subject: { wish } }) {
      const env = await host.requesters.environmentOf(callerId);
      return store(id, wish, await check(wish, env, host), host).id;
    },
  });
}

const nextText = ({ nextRun }: Schedule): string => (nextRun ? localTime(nextRun) : 'never');

export const addSchedule = velaCommand({
  name: 'vela schedule add',
  summary: 'Start a session with this prompt at the times of a cron expression, in local time.',
  parameters: {
    cron: required('<cron>', 'in quotes: minute, hour, day, month and weekday; or @hourly, @daily, @weekly, @monthly'),
    prompt: list('<prompt...>', "each run's first message; - reads it from stdin"),
    agent: optional('--agent <name>', 'which agent; your own by default'),
    model: optional('--model <name>', "one of the agent's models"),
    effort: optional('--effort <level>', "one of the agent's reasoning levels"),
    view: parameter('--view <view>', 'terminal or chat', z.optional(View)),
    name: optional('--name <name>', 'the start of the prompt by default'),
    cwd: optional('--cwd <path>', 'where it runs; the current directory by default'),
  },
  examples: [
    `vela schedule add "0 9 * * 1-5" --agent codex "Sum up yesterday's commits"`,
    'vela schedule add @weekly --name audit - < audit.md',
  ],
  servesSandboxes: true,

  async run({ cron, prompt: words, agent, model = null, effort = null, view = null, name = '', cwd = '' }, context) {
    const { host, request, caller, sandboxed } = context;
    const prompt = textOf(words, context);
    const wish = {
      ...{ name, prompt, model, effort, view, cron: cron.trim() },
      ...{ agent: agent ?? caller?.agent ?? '', cwd: resolve(request.cwd, cwd) },
    };
    if (!host.sessions.agentOver(caller)) host.trust.add(await projectOf(await existingFolder(wish.cwd)));
    const plan = await check(wish, await environmentOfAnyone(context), host);
    const id =
      sandboxed && caller
        ? await askPerson({ kind: 'schedule', wish: planned(wish, plan) }, wish, { ...context, caller })
        : store(request.id, wish, plan, host).id;
    if (!id) throw needsPerson('schedule a session');
    return { schedule: host.schedules.describe(host.schedules.resolve(id)) };
  },
  text: ({ schedule: added }) =>
    `Scheduled “${added.name}” (${added.agent}, ${shortId(added.id)}). It first runs at ${nextText(added)}.`,
});

export const listSchedules = velaCommand({
  name: 'vela schedule list',
  summary: 'List the schedules, with their next and last runs.',
  parameters: {},
  examples: ['vela schedule list'],
  servesSandboxes: true,
  run: (_input, { host: { schedules } }) => ({ schedules: schedules.all().map((each) => schedules.describe(each)) }),
  text({ schedules }, _input, style) {
    const rows = schedules.map((each) => {
      const { id, cron, agent, lastRun, runs, name, cwd, skipped } = each;
      const late = skipped > 0 ? `; ${plural(skipped, 'run')} skipped while the last went on` : '';
      const last = [lastRun ? localTime(lastRun) : '', shortId(runs.at(-1) ?? '')];
      return [shortId(id), cron, agent, nextText(each), ...last, name + style('dim', ` in ${plainText(cwd)}${late}`)];
    });
    const heading = ['ID', 'WHEN', 'AGENT', 'NEXT', 'LAST', 'SESSION', 'NAME'];
    return rows.length === 0 ? 'no schedules' : table(style, heading, rows);
  },
});

export const removeSchedule = velaCommand({
  name: 'vela schedule remove',
  summary: 'Remove a schedule. The sessions of its runs stay.',
  parameters: { schedule },
  examples: ['vela schedule remove audit'],
  run(input, { host: { schedules }, sandboxed }) {
    if (sandboxed) throw notFromSandbox('remove a schedule');
    const target = schedules.resolve(input.schedule);
    schedules.remove(target.id);
    return { schedule: { ...schedules.describe(target), nextRun: null } };
  },
  text: (result) => `Removed “${result.schedule.name}”.`,
});

export const runSchedule = velaCommand({
  name: 'vela schedule run',
  summary: 'Start a run now. The times to come stay as they are.',
  parameters: { schedule },
  examples: ['vela schedule run audit'],
  async run(input, context) {
    const { schedules, starter, catalogue } = context.host;
    if (context.sandboxed) throw notFromSandbox('run a schedule');
    const env = await environmentOfAnyone(context);
    const recorded = schedules.runNow(schedules.resolve(input.schedule), context.request.id, env);
    return {
      session: catalogue.describe(recorded.reason === 'preparing' ? await starter.finish(recorded.id) : recorded),
    };
  },
  text: ({ session }) => `Started “${session.name}” (${session.agent}, ${shortId(session.id)}).`,
});
