import { realpath } from 'node:fs/promises';
import { driverOf, drivers } from '../agents';
import { findAgent } from '../agents/find';
import type { Host } from '../commands/host';
import { readSession } from '../commands/readSession';
import { outputText } from '../jobs/outputText';
import { checkSize } from '../mailbox/mailbox';
import { ifMissing } from '../platform/failures';
import {
  badRequest,
  nothingToContinue,
  stillPreparing,
  isAReview,
  unknownSession,
  unknownWorktree,
} from '../protocol/errors';
import { MAX_RESULTS } from '../protocol/graph';
import type { Attachable, Method, Params, Result } from '../protocol/methods';
import { jobOutcome } from '../protocol/wording';
import { shellEnvironment } from '../sessions/environments';
import { existingFolder, projectOf } from '../sessions/projects';
import type { SessionRecord } from '../sessions/sessions';
import { originalBytes } from '../worktrees/changes';

const PICKER_LIMIT = 30;

type Handlers = { [M in Method]: (params: Params<M>, host: Host) => Result<M> | Promise<Result<M>> };

const socketOf = ({ host }: SessionRecord, { paths }: Host): string | null =>
  host?.kind === 'runner' ? paths.runnerSocket(host.launchId) : null;

const attachable = (session: SessionRecord, host: Host): Attachable => ({
  session: host.catalogue.status(session),
  socket: socketOf(session, host),
});

async function latestIn(cwd: string, { sessions, catalogue }: Host): Promise<SessionRecord> {
  const project = await projectOf(await existingFolder(cwd));
  const isCandidate = (each: SessionRecord): boolean =>
    each.project === project &&
    each.kind === 'interactive' &&
    each.archivedAt === null &&
    catalogue.status(each).resumable;
  const [latest] = catalogue.latestFirst(sessions.all().filter(isCandidate));
  if (!latest) throw nothingToContinue(project);
  return latest;
}

/** What an agent runs, also through a shell of its own, vouches for nothing. */
async function trustIfByHand(caller: SessionRecord | undefined, cwd: string, { sessions, trust }: Host): Promise<void> {
  if (!sessions.agentOver(caller)) trust.add(await projectOf(await existingFolder(cwd)));
}

export const handlers: Handlers = {
  'server.info': (_params, { info }) => info,

  'settings.put'(settings, host) {
    host.settings.put(settings);
    // The settings name vaults too.
    host.vaults.changed.emit();
    return {};
  },

  async 'settings.putProject'({ folder, worktree }, { setups }) {
    // A workspace may list a folder that has gone.
    setups.configure(await projectOf(await realpath(folder).catch(ifMissing(folder))), worktree);
    return {};
  },

  async 'agents.missing'({ names, env }, { settings }) {
    const missing: string[] = [];
    for (const name of names) {
      const driver = driverOf(name);
      if (driver)
        await findAgent(driver, settings.current.agents[name]?.executable, env).catch(() => missing.push(name));
    }
    return { missing };
  },

  async 'sessions.create'({ id, origin, appearance, ...wish }, host) {
    const { launcher, sessions, callers } = host;
    const earlier = sessions.createdBy(id);
    if (earlier) return attachable(await launcher.rejoin(earlier, origin.env, appearance), host);
    const parent = await callers.find(origin);
    await trustIfByHand(parent, origin.cwd, host);
    const plan = await launcher.plan({ ...wish, parent, cwd: origin.cwd, env: origin.env });
    return attachable(await launcher.start(id, plan, appearance), host);
  },

  async 'sessions.open'({ origin, session: reference, appearance }, host) {
    const caller = await host.callers.find(origin);
    const session =
      reference === undefined ? await latestIn(origin.cwd, host) : host.catalogue.resolve(reference, caller);
    if (session.kind === 'dreaming') throw isAReview(host.catalogue.nameOf(session));
    if (session.reason === 'preparing') throw stillPreparing(host.catalogue.nameOf(session));
    if (session.view === 'chat' && !session.host) await trustIfByHand(caller, origin.cwd, host);
    return attachable(await host.launcher.open(session, origin.env, appearance), host);
  },

  async 'sessions.host'({ id, origin, agent, args: typed, appearance }, host) {
    const { launcher, sessions, callers, settings } = host;
    const earlier = sessions.createdBy(id);
    if (earlier) return attachable(earlier, host);
    const parent = await callers.find(origin);
    if (!settings.current.terminal.hostTypedAgents || parent?.agent) return null;
    const planned = await launcher.plan({ parent, agent, view: 'terminal', cwd: origin.cwd, env: origin.env });
    // What was typed is the whole command line, so our settings for new sessions add nothing to it.
    const plan = { ...planned, typed, args: [], model: null, effort: null, permissionMode: null };
    if (!(await plan.driver.isInteractive?.(plan, typed))) return null;
    return attachable(await launcher.start(id, plan, appearance), host);
  },

  async 'mail.send'({ origin, session, ...message }, { catalogue, launcher, mailbox, callers, sessions }) {
    checkSize(message.text, message.images);
    const caller = await callers.find(origin);
    // An agent that runs `vela continue` writes under its own name.
    const from = sessions.agentOver(caller);
    mailbox.post({ ...message, from, to: await launcher.open(catalogue.resolve(session), origin.env, {}) });
    return {};
  },

  'mail.list': ({ session }, { catalogue, mailbox }) => ({ messages: mailbox.list(catalogue.resolve(session).id) }),

  'mail.edit'({ id, ...changes }, { mailbox }) {
    mailbox.edit(id, changes);
    return {};
  },

  'mail.remove'({ id }, { mailbox }) {
    mailbox.remove(id);
    return {};
  },

  'mail.resume'({ session }, { catalogue, sessions }) {
    sessions.update(catalogue.resolve(session).id, { personAt: Date.now() });
    return {};
  },

  'jobs.read'({ id, from }, { jobs, jobDisk, jobStore }) {
    const job = jobs.get(id);
    if (!job)
      return {
        text: (from === 0 && jobStore.tailOf({ id })) || '',
        next: from,
        outcome: 'The full log is no longer kept.',
      };
    const { bytes, next } = jobDisk.readOn(job, from) ?? { bytes: Buffer.alloc(0), next: from };
    // Whole lines, so that no character or escape sequence is cut in two.
    const length = job.end ? bytes.length : bytes.lastIndexOf('\n') + 1;
    const outcome = job.end ? `Job ${jobOutcome(jobs.report(job, 1))}.` : undefined;
    return { text: outputText(bytes.subarray(0, length)), next: next - bytes.length + length, outcome };
  },

  async 'jobs.stop'({ id }, { jobs }) {
    const job = jobs.get(id);
    if (job) await jobs.kill(job, 'user');
    return {};
  },

  async 'approvals.compose'({ id, cwd, isWorkflow }, { spawns }) {
    await spawns.compose(id, cwd, isWorkflow, drivers[0].name);
    return {};
  },

  'approvals.edit'({ id, subject }, { approvals }) {
    approvals.edit(id, subject);
    return {};
  },

  'approvals.answer': async ({ id, subject, isAccepted }, { approvals }) => ({
    result: await approvals.answer(id, subject, isAccepted),
  }),

  'workflows.stop'({ id, target }, { workflows }) {
    workflows.stop(target, undefined, id);
    return {};
  },

  async 'worktrees.original'({ id, original }, { worktreeStore }) {
    const worktree = worktreeStore.get(id);
    if (!worktree) throw unknownWorktree(id);
    return { bytes: (await originalBytes(worktree, original)).toString('base64') };
  },

  'graph.walk': async ({ cwd, id, relation }, { graphs }) =>
    graphs.ask(await graphs.placeOf(cwd), 'walk', { id, relation, depth: 1, limit: MAX_RESULTS }),

  'graph.search': async ({ cwd, query }, { graphs }) =>
    graphs.ask(await graphs.placeOf(cwd), 'search', { query, limit: PICKER_LIMIT }),

  'knowledge.search': async ({ query }, { memories, notes }) => ({
    memories: memories.search(query, PICKER_LIMIT),
    notes: await notes.search(query, PICKER_LIMIT),
  }),

  'memories.read': ({ id }, { memories }) => memories.describe(memories.require(id)),

  'reviews.read'({ session }, { reviews }) {
    const review = reviews.get(session);
    if (!review) throw unknownSession(session);
    return reviews.status(review);
  },

  'drafts.get': ({ session }, { drafts }) => ({ text: drafts.get(session) }),

  'drafts.put'({ session, text }, { drafts, catalogue }) {
    drafts.put(catalogue.resolve(session).id, text);
    return {};
  },

  'sessions.peek': ({ session }, host) => attachable(host.catalogue.resolve(session), host),

  // It is the user's own screen, like the agent's terminal, so nothing is masked.
  'sessions.read': ({ session, from, to }, host) =>
    readSession(host, host.catalogue.resolve(session), { range: { from, to }, tools: true, masked: false }),

  async 'sessions.search'({ query, folders, archived, limit }, { search, history }) {
    const projects = await Promise.all(
      folders.map(async (folder) => projectOf(await realpath(folder).catch(ifMissing(folder)))),
    );
    const found = await search.find({ query, limit, projects, archived: archived ? 'with' : 'without' });
    return { ...found, isAllImported: history.followsAll };
  },

  async 'history.open'({ folders, env }, { history }) {
    await history.open(folders, env);
    return {};
  },

  async 'shells.begin'({ id, origin, name }, host) {
    const { shells, callers, catalogue, paths, sessions, trust, worktreeStore } = host;
    if (origin.pid === undefined) throw badRequest('origin.pid must name the process that keeps the session live');
    const [parent, cwd] = await Promise.all([callers.find(origin), existingFolder(origin.cwd)]);
    const session = await shells.begin({ kind: 'shell', pid: origin.pid, cwd, name, parent, requestId: id });
    if (!sessions.agentOver(parent)) trust.add(session.project);
    return {
      session: catalogue.status(session),
      env: { ...shellEnvironment(paths, session, origin.env), ...worktreeStore.variablesAt(cwd) },
    };
  },

  'shells.end'({ session }, { shells }) {
    shells.end(session);
    return {};
  },

  async 'shells.adopt'({ pid, cwd, name }, { shells }) {
    await shells.begin({ kind: 'terminal', pid, cwd: await existingFolder(cwd), name });
    return {};
  },

  'window.update'(state, { windows }) {
    windows.update(state);
    return {};
  },

  'window.answer'({ id, answer }, { windows }) {
    windows.answer(id, answer);
    return {};
  },
};
