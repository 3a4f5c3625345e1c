import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { driverOf, drivers, isKnownAgent, readerOf } from '../agents';
import { agentHome, type Choices, type Driver } from '../agents/agent';
import { findAgent } from '../agents/find';
import type { Conversation, Conversations } from '../conversations/conversations';
import type { Indexer } from '../conversations/indexer';
import { nameFrom } from '../conversations/revision';
import type { Environment } from '../platform/environment';
import { errorMessage } from '../platform/failures';
import type { Paths } from '../platform/paths';
import { oneLine } from '../platform/plainText';
import * as errors from '../protocol/errors';
import { passesForOurs } from '../protocol/heading';
import { MAX_PROMPT_BYTES } from '../protocol/mail';
import type { Appearance, Launch } from '../protocol/runner';
import type { View } from '../protocol/session';
import type { Settings } from '../protocol/settings';
import type { Catalogue } from './catalogue';
import { agentEnvironment, inheritable, withAgentHome } from './environments';
import { checkMayHaveChild } from './limits';
import { existingFolder, projectOf } from './projects';
import { RUNNER_START_MS, type Runners } from './runners';
import type { RunnerHost, SessionRecord, Sessions } from './sessions';
import type { StoredSettings } from './settings';
import { linkSshAgent, repairSshAgent } from './sshAgent';
import type { Trust } from './trust';
import type { Windows } from './windows';

const AGENT_START_MS = RUNNER_START_MS + 30_000;

const FORK_NAME_LENGTH = 50;
const NEW_CONVERSATION = { resume: null, fork: false, stored: 0 };

export interface Wish {
  parent: SessionRecord | undefined;
  cwd: string;
  env: Environment;
  agent?: string;
  task?: string;
  name?: string;
  model?: string;
  effort?: string;
  view?: View;
}

/** A wish that the agent can honour. Nothing has been created for it yet. */
export interface Plan extends Choices {
  driver: Driver;
  project: string;
  parentId: string | null;
  task: string | null;
  name: string | null;
  view: View;
  /** For an agent that was typed into a terminal: its arguments there. */
  typed?: string[];
}

interface Parts {
  paths: Paths;
  sessions: Sessions;
  catalogue: Catalogue;
  settings: StoredSettings;
  runners: Runners;
  conversations: Conversations;
  indexer: Indexer;
  trust: Trust;
  windows: Windows;
  /** What a worktree adds to the environment of the agents in it. */
  variablesAt(cwd: string): Environment;
  /** Throws for a worktree that is not ready. */
  checkFolder(cwd: string): void;
}

/** Those that we know, and the user's own. */
export const agentNames = ({ agents }: Settings): string[] => [
  ...new Set([...drivers.map(({ name }) => name), ...Object.keys(agents).filter((name) => agents[name]?.acp)]),
];

export function driverNamed(name: string, settings: Settings): Driver {
  const driver = driverOf(agentNames(settings).find((each) => each.toLowerCase() === name.toLowerCase()) ?? null);
  if (!driver) throw errors.unknownAgent(name, agentNames(settings));
  return driver;
}

export type AgentFields = Pick<
  SessionRecord,
  | 'project'
  | 'cwd'
  | 'parentId'
  | 'name'
  | 'agent'
  | 'agentHome'
  | 'model'
  | 'effort'
  | 'permissionMode'
  | 'view'
  | 'task'
  | 'opening'
>;

export function fieldsOf({
  driver,
  env,
  project,
  cwd,
  parentId,
  name,
  model,
  effort,
  permissionMode,
  task,
  view,
}: Plan): AgentFields {
  return {
    ...{ project, cwd, parentId, name, model, effort, permissionMode, task, view },
    agent: driver.name,
    agentHome: agentHome(driver, env),
    opening: nameFrom(task ?? '') || null,
  };
}

const newHost = (): RunnerHost => ({
  kind: 'runner',
  launchId: randomBytes(6).toString('hex'),
  since: Date.now(),
  pid: null,
});

/** Starts and resumes agents. A launch is recorded before its runner exists, so a retry finds it and never doubles it. */
export class Launcher {
  constructor(private readonly parts: Parts) {}

  async plan({ parent, task, name, ...wish }: Wish): Promise<Plan> {
    const { sessions, settings } = this.parts;
    const driver = driverNamed(wish.agent ?? parent?.agent ?? drivers[0].name, settings.current);
    if (task !== undefined && Buffer.byteLength(task) > MAX_PROMPT_BYTES) throw errors.taskTooLong(MAX_PROMPT_BYTES);
    if (task?.includes('\0')) throw errors.notText('The task');
    if (passesForOurs(task ?? '')) throw errors.forgedHeading();
    if (parent) checkMayHaveChild(sessions, settings.current, parent.id, 'agent');
    const configured = settings.current.agents[driver.name];
    // We know nothing of the terminal of an agent that the user has added.
    const isOwn = !isKnownAgent(driver.name);
    const view =
      wish.view ??
      (isOwn && task ? 'chat' : parent?.agent ? parent.view : configured?.view) ??
      (isOwn ? 'chat' : 'terminal');
    if (isOwn && task && view === 'terminal') throw errors.onlyInChat(driver.title, 'be given a task');
    const choices = await this.choose(driver, wish.cwd, wish.env, {
      view,
      model: wish.model ?? (configured?.model || null),
      effort: wish.effort ?? (configured?.effort || null),
      permissionMode:
        (parent?.agent === driver.name ? parent.permissionMode : null) ?? (configured?.permissionMode || null),
    });
    if (choices.model !== null && !/^\w\S*$/.test(choices.model))
      throw errors.usage(`"${choices.model}" is not a model's name.`);
    const checking = driver.check(choices, view).catch((error: unknown) => {
      throw error instanceof errors.UserError ? error : errors.launchFailed(driver.title, errorMessage(error));
    });
    const [project] = await Promise.all([projectOf(choices.cwd), checking]);
    return {
      ...choices,
      driver,
      project,
      view,
      parentId: parent?.id ?? null,
      task: task ?? null,
      name: nameFrom(name ?? '') || null,
    };
  }

  async start(requestId: string, plan: Plan, appearance: Appearance): Promise<SessionRecord> {
    const earlier = this.parts.sessions.createdBy(requestId);
    if (earlier) return this.rejoin(earlier, plan.env, appearance);
    const host = newHost();
    const session = this.record({ ...fieldsOf(plan), requestId, host, reason: 'starting' });
    return this.run(session, host, plan, { ...NEW_CONVERSATION, typed: plan.typed }, appearance);
  }

  /** A session that is `preparing` starts only by `launchPrepared`. */
  record(fields: AgentFields & Partial<SessionRecord>): SessionRecord {
    const { sessions, settings } = this.parts;
    if (fields.parentId) checkMayHaveChild(sessions, settings.current, fields.parentId, 'agent');
    return sessions.create({ reason: 'preparing', ...fields });
  }

  /** Returns it as it is if it has been stopped meanwhile. */
  async launchPrepared(id: string, env: Environment): Promise<SessionRecord> {
    const session = this.driving(id);
    if (session.reason !== 'preparing') return session;
    const driver = this.driverFor(session);
    const choices = await this.choose(driver, session.cwd, withAgentHome(driver, env, session.agentHome), session);
    const now = this.driving(id);
    if (now.reason !== 'preparing') return now;
    const host = newHost();
    return this.run(
      this.parts.sessions.put({ ...now, host, reason: 'starting', changedAt: Date.now() }),
      host,
      choices,
      NEW_CONVERSATION,
      {},
    );
  }

  /** Starts a session on a copy of another's conversation, which may be running anywhere. */
  async fork(
    requestId: string,
    source: SessionRecord,
    { parent, env, name }: Pick<Wish, 'parent' | 'env' | 'name'>,
  ): Promise<SessionRecord> {
    const { sessions, catalogue, settings } = this.parts;
    const driver = this.driverFor(source);
    if (!driver.canFork) throw errors.cannotDo(driver.title, 'fork a conversation');
    const conversation = await this.recorded(source, source.conversation);
    if (!conversation) throw errors.readOnly(catalogue.nameOf(source), 'nothing has been said in it yet');
    await this.choose(driver, source.cwd, env, source);
    // What an agent starts is its child and counts towards its limits; a person's fork stands by itself.
    const parentId = parent?.agent ? parent.id : null;
    const earlier = sessions.createdBy(requestId);
    if (parentId && !earlier) checkMayHaveChild(sessions, settings.current, parentId, 'agent');
    const { agent, agentHome, project, cwd, model, effort, permissionMode, view } = source;
    const forked =
      earlier ??
      sessions.create({
        ...{ requestId, parentId, agent, agentHome, project, cwd, model, effort, permissionMode, view },
        name: nameFrom(name ?? '') || `${oneLine(catalogue.nameOf(source), FORK_NAME_LENGTH)} (fork)`,
        forkOf: { conversation: conversation.number, count: conversation.count },
        host: newHost(),
        reason: 'starting',
      });
    return this.rejoin(forked, env, {});
  }

  /** For the retry of a request that has already created its session. */
  async rejoin(session: SessionRecord, env: Environment, appearance: Appearance): Promise<SessionRecord> {
    return session.host?.pid === null ? this.open(session, env, appearance) : session;
  }

  /** Makes the session live, resuming its own conversation in its own folders. One that is being prepared is left to that. */
  async open({ id }: SessionRecord, env: Environment, appearance: Appearance): Promise<SessionRecord> {
    const { sessions, catalogue, paths } = this.parts;
    await sessions.changed.until(() => !sessions.get(id)?.stopping, AGENT_START_MS);
    const session = this.driving(id);
    const name = catalogue.nameOf(session);
    const driver = this.driverFor(session);
    if (session.reason === 'preparing') return session;
    if (session.host && session.host.kind !== 'runner') throw errors.runningOutside(name, session.host.pid);
    if (session.host?.pid) {
      repairSshAgent(paths.sshAgentLink(session.host.launchId), env.SSH_AUTH_SOCK);
      return session;
    }
    const own = await this.recorded(session, session.conversation);
    if (own && !session.host && (await driver.isRunning?.(own.home, own.id)) && !this.driving(id).host)
      throw errors.runningOutside(name);
    const origin = own ?? (await this.recorded(session, session.forkOf?.conversation ?? null));
    const choices = await this.choose(driver, session.cwd, withAgentHome(driver, env, session.agentHome), session);

    // Another opener may have got there while we looked.
    const now = this.driving(id);
    if (now.host?.pid) return now;
    const host = now.host?.kind === 'runner' ? now.host : newHost();
    const starting = { turn: 'unknown', reason: 'starting', detail: null, changedAt: Date.now() } as const;
    const resumed = sessions.put({
      ...now,
      ...starting,
      name: now.found ? name : now.name,
      host,
      found: false,
      archivedAt: null,
      task: own ? null : now.task,
    });
    const from = { resume: origin?.id ?? null, fork: origin !== own, stored: origin?.count ?? 0 };
    return this.run(resumed, host, choices, from, appearance);
  }

  /** Whether the agent would take messages in this view. */
  async canBeTold({ agent, view }: Pick<SessionRecord, 'agent' | 'view'>, env: Environment): Promise<boolean> {
    const args = this.parts.settings.current.agents[agent ?? '']?.args ?? [];
    return view === 'chat' || Boolean((await driverOf(agent)?.routes({ args, env }))?.delivery);
  }

  /** Throws if the session could not be opened in this view. */
  async checkView(session: SessionRecord, view: View, env: Environment): Promise<void> {
    const driver = this.driverFor(session);
    const { host } = session;
    if (host && host.kind !== 'runner') throw errors.runningOutside(this.parts.catalogue.nameOf(session), host.pid);
    const choices = await this.choose(driver, session.cwd, withAgentHome(driver, env, session.agentHome), {
      ...session,
      view,
    });
    if (view === 'terminal' && !isKnownAgent(driver.name) && session.conversation !== null)
      throw errors.onlyInChat(driver.title, 'resume');
    await driver.check({ ...choices, model: null, effort: null }, view);
  }

  /** One process drives a conversation: if another session has it open, that is the one to show. */
  private driving(id: string): SessionRecord {
    const { sessions } = this.parts;
    const session = sessions.get(id);
    if (!session) throw errors.unknownSession(id);
    if (session.host || session.conversation === null) return session;
    return sessions.live().find(({ conversation }) => conversation === session.conversation) ?? session;
  }

  private driverFor(session: SessionRecord): Driver {
    const { catalogue } = this.parts;
    const name = catalogue.nameOf(session);
    if (session.agent === null) throw errors.notAnAgent(name);
    if (session.deletedAt !== null) throw errors.inTrash(name);
    if (session.kind === 'dreaming') throw errors.isAReview(name);
    if (catalogue.conversationOf(session)?.parent)
      throw errors.readOnly(name, 'it is a subagent of another conversation');
    return driverNamed(session.agent, this.parts.settings.current);
  }

  /** The conversation to go on from, or nothing if nothing was ever said in it. It throws if the agent has deleted it. */
  private async recorded(session: SessionRecord, number: number | null): Promise<Conversation | undefined> {
    const { catalogue, conversations, indexer } = this.parts;
    if (number !== null) await indexer.sync(number);
    const conversation = conversations.get(number);
    if (!conversation || (conversation.count === 0 && conversation.problem === null)) return undefined;
    const reader = readerOf(session.agent);
    const { home, id, path } = conversation;
    const isAtPath = async (): Promise<boolean> =>
      (await reader?.identify(path ?? '').catch(() => []))?.some((each) => each.id === id) === true;
    if ((await reader?.locate?.(home, id)) ?? (path !== null && existsSync(path) && (await isAtPath())))
      return conversation;
    throw errors.conversationGone(catalogue.nameOf(session), session.id, reader?.title ?? '');
  }

  private async choose(
    driver: Driver,
    cwd: string,
    requester: Environment,
    { model, effort, permissionMode, view }: Pick<SessionRecord, 'model' | 'effort' | 'permissionMode' | 'view'>,
  ): Promise<Choices> {
    const { executable, args = [], acp } = this.parts.settings.current.agents[driver.name] ?? {};
    const env = inheritable(requester);
    this.parts.checkFolder(cwd);
    const [command, folder] = await Promise.all([findAgent(driver, executable, env), existingFolder(cwd)]);
    const choices = { command, args, acp, cwd: folder, env, model, effort, permissionMode };
    if (view === 'chat') await this.parts.trust.check(driver, choices);
    return choices;
  }

  private async run(
    session: SessionRecord,
    host: RunnerHost,
    choices: Choices,
    from: Pick<Launch, 'resume' | 'fork' | 'stored' | 'typed'>,
    appearance: Appearance,
  ): Promise<SessionRecord> {
    const { paths, runners, sessions } = this.parts;
    const { command, args, acp, cwd, model, effort, permissionMode } = choices;
    const { launchId } = host;
    const agent = session.agent ?? '';
    linkSshAgent(paths.sshAgentLink(launchId), choices.env.SSH_AUTH_SOCK);
    runners.start(host, {
      ...{ launchId, agent, command, args, acp, cwd, model, effort, permissionMode, ...from },
      // An agent asks for the terminal's colours as it starts, perhaps before any tab shows it.
      appearance: appearance.size
        ? appearance
        : { light: appearance.light ?? this.parts.windows.hasLightTheme(session) },
      view: session.view,
      project: session.project,
      mcp: this.parts.settings.current.mcp.hostedAgents,
      home: paths.home,
      sessionId: session.id,
      env: { ...agentEnvironment(paths, session, launchId, choices.env), ...this.parts.variablesAt(cwd) },
      task: session.task,
    });
    await sessions.changed.until(() => sessions.get(session.id)?.host?.pid !== null, AGENT_START_MS);
    const started = sessions.get(session.id) ?? session;
    if (started.host?.pid) return started;
    throw errors.launchFailed(
      driverOf(agent)?.title ?? agent,
      started.detail ?? `it was ${started.host ? 'too slow' : 'stopped'}`,
    );
  }
}
