import { oneLine, plainText } from '../platform/plainText';
import type { Role, SpawnWish } from '../protocol/approval';
import * as errors from '../protocol/errors';
import type { Plan } from '../sessions/launcher';
import type { Prepared } from '../spawning/spawns';
import { askPerson } from './askPerson';
import { Need, type Context } from './command';

const TASK_PREVIEW_LENGTH = 300;

/** Another agent has other rules, and another directory may hold a configuration that the caller wrote itself. */
function reachGained({ plan, flow, runsSetup }: Prepared, { caller, sandboxed }: Context): string | null {
  if (!sandboxed) return null;
  if ([plan, flow?.executor ?? plan].some(({ driver }) => driver.name !== caller.agent))
    return 'start another kind of agent';
  if (plan.cwd !== caller.cwd) return 'start an agent in another directory';
  return runsSetup ? "have the project's setup command run outside the sandbox" : null;
}

const roleOf = ({ driver, model, effort }: Plan, wanted: Role): Role => ({
  agent: driver.name,
  model: wanted.model && (model ?? ''),
  effort: wanted.effort && (effort ?? ''),
});

function terminalQuestion({ plan, flow, source, setup, runsSetup }: Prepared): string {
  const titled = ({ driver, model, effort }: Plan): string =>
    driver.title + (model || effort ? ` (${[model, effort].filter(Boolean).join(', ')})` : '');
  const who = flow ? `a workflow of ${titled(plan)} and ${titled(flow.executor)}` : titled(plan);
  // Escaped, so that no part of what is being approved can hide.
  const first = runsSetup
    ? `The setup command ${JSON.stringify(setup).replace(/[^ -~]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`)} runs first.\n`
    : '';
  return `${first}Start ${who} in ${source ? 'a new worktree of ' : ''}${plainText(plan.cwd)}: “${oneLine(plan.task ?? '', TASK_PREVIEW_LENGTH)}”?`;
}

/** Starts the session once a person has agreed, where one must. Returns its id. */
export async function startIfAllowed(
  wish: SpawnWish,
  prepared: Prepared,
  yes: boolean,
  context: Context,
): Promise<string> {
  const { host, caller, request, sandboxed } = context;
  const { plan, flow, setup, runsSetup, mode } = prepared;
  const start = async (): Promise<string> => (await host.spawns.begin(request.id, prepared)).id;
  const reach = reachGained(prepared, context);
  const unapproved = runsSetup && setup !== null && !host.setups.isApproved(plan.project, setup) ? setup : null;
  const hasCard = host.approvals.all().some(({ requestId }) => requestId === request.id);
  if (!hasCard && reach === null && unapproved === null && (yes || !host.settings.current.spawn.confirm))
    return start();

  // An agent's tool may have a terminal too, but no person at it.
  const isAtTerminal = request.interactive === true && caller.agent === null && !sandboxed;
  if (isAtTerminal && request.answer !== undefined) {
    if (!request.answer) throw errors.declined();
    if (unapproved !== null) host.setups.approve(plan.project, unapproved);
    return start();
  }
  const workflow = flow &&
    wish.workflow && { ...wish.workflow, executor: roleOf(flow.executor, wish.workflow.executor) };
  const shown = {
    ...wish,
    ...roleOf(plan, wish),
    cwd: plan.cwd,
    view: plan.view,
    worktrees: mode,
    workflow: workflow ?? null,
  };
  const started = await askPerson({ kind: 'spawn', wish: shown, setup, reach }, wish, context);
  if (started) return started;
  if (reach) throw errors.needsPerson(reach);
  if (isAtTerminal) throw new Need({ type: 'need-answer', text: terminalQuestion(prepared) });
  throw unapproved === null
    ? errors.nobodyToConfirm()
    : errors.setupNeedsApproval(oneLine(unapproved, TASK_PREVIEW_LENGTH));
}
