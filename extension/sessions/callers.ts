import { readers } from '../agents';
import { agentHome } from '../agents/agent';
import type { Reader } from '../agents/reader';
import type { Conversations } from '../conversations/conversations';
import { lineage, withVariable, type ProcessInfo } from '../platform/processes';
import type { Origin } from '../protocol/command';
import { outsideSession, sessionEnded } from '../protocol/errors';
import type { WindowState } from '../protocol/window';
import type { Store } from '../store/store';
import type { Bindings } from './bindings';
import { projectOf } from './projects';
import type { SessionRecord, Sessions } from './sessions';
import type { Shells } from './shells';
import type { Windows } from './windows';

const PID_REPORT_MS = 10_000;

/** An agent's conversation, named in the environment of a command that it runs. */
interface Claim {
  reader: Reader;
  id: string;
  session: SessionRecord | undefined;
}

interface Parts {
  store: Store;
  sessions: Sessions;
  conversations: Conversations;
  bindings: Bindings;
  shells: Shells;
  windows: Windows;
}

/** The outermost process on the nearest terminal: its shell, also inside tmux. */
function terminalShell(ancestors: ProcessInfo[]): ProcessInfo | undefined {
  const terminal = ancestors.find((info) => info.terminal !== null)?.terminal;
  return ancestors.findLast((info) => info.terminal === terminal);
}

/** Works out which session a request comes from. */
export class Callers {
  constructor(private readonly parts: Parts) {}

  /** The caller's session, if it has one already. */
  async find(origin: Origin): Promise<SessionRecord | undefined> {
    const inherited = await this.inherited(origin);
    return inherited && this.outranking(inherited, origin);
  }

  /** The caller's session. An integrated terminal becomes one on its first command. */
  async require(origin: Origin): Promise<SessionRecord> {
    const inherited = (await this.inherited(origin)) ?? (await this.adoptTerminal(origin));
    if (!inherited) throw origin.env.VELA_SESSION ? sessionEnded() : outsideSession();
    return this.outranking(inherited, origin);
  }

  private async inherited({ env, pid }: Origin): Promise<SessionRecord | undefined> {
    const { sessions } = this.parts;
    const named = sessions.get(env.VELA_SESSION);
    if (named && named.token === env.VELA_TOKEN) return named;
    if (pid === undefined || !(env.VELA_SESSION || env.VELA_TERMINAL)) return undefined;
    const live = sessions.live().filter(({ host }) => host?.kind !== 'outside');
    for (const info of await lineage(pid)) {
      const session = live.find(
        ({ host }) => host?.pid === info.pid && (host.kind === 'runner' || host.started === info.started),
      );
      if (session) return session;
    }
    return undefined;
  }

  private async adoptTerminal({ env, pid, cwd }: Origin): Promise<SessionRecord | undefined> {
    if (!env.VELA_TERMINAL || pid === undefined) return undefined;
    const ancestors = await lineage(pid);
    const { windows } = this.parts;
    const reported = (): WindowState['terminals'][number] | undefined =>
      windows.all.flatMap(({ terminals }) => terminals).find((each) => ancestors.some(({ pid }) => pid === each.pid));
    // On Windows only the window can name the shell, and it learns the pid some seconds after the shell has started.
    if (process.platform === 'win32') await windows.changed.until(() => reported() !== undefined, PID_REPORT_MS);
    const terminal = reported();
    const shellPid = terminal?.pid ?? terminalShell(ancestors)?.pid;
    if (shellPid === undefined) return undefined;
    return this.parts.shells.begin({ kind: 'terminal', pid: shellPid, cwd, name: terminal?.name || 'Terminal' });
  }

  /** An agent's own conversation id outranks an inherited session id, which a shared daemon may have got from another. */
  private async outranking(inherited: SessionRecord, origin: Origin): Promise<SessionRecord> {
    const { sessions, conversations } = this.parts;
    const claims = readers.flatMap((reader): Claim[] => {
      const id = reader.conversationVariable && origin.env[reader.conversationVariable];
      if (!id || !/^[\w-]{8,100}$/.test(id)) return [];
      return [{ reader, id, session: sessions.get(conversations.find(reader.name, id)?.owner) }];
    });
    const other = claims.find(({ session }) => session?.host && session.id !== inherited.id)?.session;
    // What a hosted agent runs, a nested agent included, acts for it and under its limits.
    if (other || inherited.agent !== null || !claims[0]) return other ?? inherited;
    return (await this.adoptAgent(inherited, claims[0], origin)) ?? inherited;
  }

  /** An agent that was typed into a plain session is known by its own conversation. */
  private async adoptAgent(
    shell: SessionRecord,
    { reader, id }: Claim,
    { env, pid, cwd }: Origin,
  ): Promise<SessionRecord | undefined> {
    const { store, sessions, conversations, bindings } = this.parts;
    const ancestors = pid === undefined ? [] : await lineage(pid);
    // The agent is the nearest ancestor that was not itself given the id.
    const marked = await withVariable(ancestors, `${reader.conversationVariable}=${id}`);
    const agent = ancestors.find((info) => !marked.includes(info));
    if (!agent || marked.length === 0) return undefined;
    const project = await projectOf(cwd);
    const host = { kind: 'outside', pid: agent.pid, started: agent.started } as const;
    const running = { host, turn: 'unknown', reason: 'outside', detail: null, changedAt: Date.now() } as const;
    return store.transaction(() => {
      const known = sessions.get(conversations.find(reader.name, id)?.owner);
      if (known?.host) return known;
      if (known && !known.found) return sessions.put({ ...known, ...running });
      const session = sessions.create({
        ...running,
        project,
        cwd,
        parentId: shell.id,
        agent: reader.name,
        agentHome: agentHome(reader, env),
      });
      bindings.bind(session, [{ id, path: null }]);
      return sessions.get(session.id);
    });
  }
}
