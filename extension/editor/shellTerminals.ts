import { delimiter } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Paths } from '../platform/paths';
import { terminalVariables } from '../protocol/variables';
import type { Connection } from './connection';
import { hostsTypedAgents } from './typedAgents';

const SESSION_VARIABLES = ['VELA_SESSION', 'VELA_TOKEN', 'VELA_LAUNCH'];

const everyTerminalHasCommands = (): boolean =>
  vscode.workspace.getConfiguration('vela').get('terminal.commands') !== false;

/** Plain sessions are VS Code's own terminals, with our commands on their PATH. */
export class ShellTerminals implements vscode.Disposable {
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly collection: vscode.EnvironmentVariableCollection,
    private readonly paths: Paths,
    private readonly connection: Connection,
  ) {
    let identity = SESSION_VARIABLES;
    this.contribute(identity);
    this.subscriptions = vscode.Disposable.from(
      connection.events.subscribe((event) => {
        if (event.type === 'hello') this.contribute((identity = [...SESSION_VARIABLES, ...event.identityVariables]));
      }),
      vscode.workspace.onDidChangeConfiguration(
        (event) => event.affectsConfiguration('vela.terminal') && this.contribute(identity),
      ),
    );
  }

  async create(cwd: string): Promise<void> {
    const ownPath = { PATH: `${this.paths.bin}${delimiter}${process.env.PATH ?? ''}` };
    const env = everyTerminalHasCommands() ? undefined : { ...terminalVariables(this.paths), ...ownPath };
    const terminal = vscode.window.createTerminal({ name: 'Shell', cwd, env });
    terminal.show();
    const pid = await terminal.processId;
    if (pid !== undefined) await this.connection.call('shells.adopt', { pid, cwd, name: 'Shell' });
  }

  async withPid(pid: number | null): Promise<vscode.Terminal | undefined> {
    const { terminals } = vscode.window;
    // A terminal that has not started yet would never answer.
    const pids = await Promise.all(
      terminals.map(({ processId }) => Promise.race([processId, sleep<null | undefined>(200)])),
    );
    return terminals[pids.indexOf(pid)];
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private contribute(identity: string[]): void {
    const { collection, paths } = this;
    if (!everyTerminalHasCommands()) return collection.clear();
    collection.description = 'Adds the session commands, such as vspawn, vstat and vtell.';
    const folders = [paths.bin, ...(hostsTypedAgents() ? [paths.standIns] : []), ''].join(delimiter);
    // At shell integration too, because login profiles reset PATH.
    collection.prepend('PATH', folders, { applyAtProcessCreation: true, applyAtShellIntegration: true });
    for (const [name, value] of Object.entries(terminalVariables(paths))) collection.replace(name, value);
    // An editor that was started from a session or by an agent would pass that identity to every terminal.
    for (const name of identity) if (process.env[name]) collection.replace(name, '');
  }
}
