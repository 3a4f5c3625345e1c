import * as vscode from 'vscode';
import { Signal } from '../platform/signal';
import type { Attachable } from '../protocol/methods';
import { AgentPty } from './agentPty';
import type { Connection } from './connection';
import { showFailure } from './notices';
import type { SessionModel } from './sessionModel';

const { Shutdown } = vscode.TerminalExitReason;

interface Tab {
  terminal: vscode.Terminal;
  pty: AgentPty;
}

/** This window's terminal tabs on agent sessions. Closing a tab leaves its session running. */
export class AgentTabs implements vscode.Disposable {
  readonly changed = new Signal<void>();
  private readonly tabs = new Map<string, Tab>();
  private showing = Promise.resolve();
  /** The tabs from before a reload that have yet to come back. */
  private returning: string[] | undefined;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly connection: Connection,
    private readonly model: SessionModel,
  ) {
    this.subscriptions = vscode.Disposable.from(
      connection.events.subscribe((event) => {
        if (event.type === 'hello' && !this.returning) this.restore(event.tabs).catch(showFailure);
      }),
      model.changed.subscribe((changes) =>
        changes.forEach(({ after }) => after && this.tabs.get(after.id)?.pty.rename(after.name)),
      ),
      vscode.window.onDidCloseTerminal((terminal) => {
        const id = this.sessionIn(terminal);
        if (id === undefined || terminal.exitStatus?.reason === Shutdown) return;
        this.tabs.delete(id);
        this.changed.emit();
      }),
    );
  }

  get sessionIds(): string[] {
    return [...new Set([...this.tabs.keys(), ...(this.returning ?? [])])];
  }

  /** Those in front in the editor area. VS Code gives a terminal's tab nothing but its label to be known by. */
  get visibleIds(): string[] {
    const inFront = vscode.window.tabGroups.all.flatMap(({ activeTab }) =>
      activeTab?.input instanceof vscode.TabInputTerminal ? activeTab.label : [],
    );
    const named = (label: string): string[] => [...this.tabs.keys()].filter((id) => this.model.get(id)?.name === label);
    return inFront.flatMap((label) => (named(label).length === 1 ? named(label) : []));
  }

  sessionIn(terminal: vscode.Terminal | undefined): string | undefined {
    return [...this.tabs].find(([, tab]) => tab.terminal === terminal)?.[0];
  }

  /** One at a time: of two terminals created together in the editor area, VS Code may never start the first. */
  show({ session, socket }: Attachable, preserveFocus = false): Promise<void> {
    const showNow = async (): Promise<void> => {
      if (socket === null || session.view === 'chat') return;
      const isNew = !this.tabs.has(session.id);
      const { terminal, pty } =
        this.tabs.get(session.id) ?? this.create(session.id, session.name, socket, preserveFocus);
      pty.moveTo(socket);
      terminal.show(preserveFocus);
      await pty.whenOpen();
      // A window's first terminal is shown before its code has loaded, and so misses the keyboard.
      if (isNew && !preserveFocus && vscode.window.activeTerminal === terminal) terminal.show();
    };
    return (this.showing = this.showing.then(showNow, showNow));
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private create(id: string, name: string, socket: string, preserveFocus: boolean): Tab {
    const pty = new AgentPty(
      this.connection.paths,
      socket,
      name,
      () => void vscode.commands.executeCommand('vela.resumeSession', id),
    );
    const inPanel = vscode.workspace.getConfiguration('vela').get('terminal.location') === 'panel';
    const location = inPanel ? vscode.TerminalLocation.Panel : { viewColumn: vscode.ViewColumn.Active, preserveFocus };
    const terminal = vscode.window.createTerminal({
      name,
      pty,
      location,
      isTransient: true,
      iconPath: new vscode.ThemeIcon('sparkle'),
    });
    this.tabs.set(id, { terminal, pty });
    this.changed.emit();
    return { terminal, pty };
  }

  /** Only live sessions come back: none starts until someone opens it. */
  private async restore(ids: string[]): Promise<void> {
    this.returning = ids.filter((id) => this.model.get(id)?.live && this.model.get(id)?.view === 'terminal');
    try {
      const sessions = await Promise.all(
        this.returning.map((session) => this.connection.call('sessions.peek', { session })),
      );
      await Promise.all(sessions.map((session) => this.show(session, true)));
    } finally {
      this.returning = [];
    }
  }
}
