import * as vscode from 'vscode';
import type { SessionModel } from './sessionModel';

const OFFERED = 'hostingOffered';

export const hostsTypedAgents = (): boolean =>
  vscode.workspace.getConfiguration('vela').get('terminal.hostTypedAgents') === true;

/** Offers, once, to host agents that are typed into a terminal. */
export function offerHosting(model: SessionModel, memory: vscode.Memento): vscode.Disposable {
  return vscode.window.onDidStartTerminalShellExecution(async ({ execution }) => {
    const [program, ...args] = execution.commandLine.value.trim().split(/\s+/);
    const agent = model.agents.find(({ name, isHostedWhenTyped }) => isHostedWhenTyped && name === program);
    const isQuestion = args.some((arg) => /^(-[phvV]|--(print|help|version)|exec)$/.test(arg));
    if (!agent || isQuestion || process.platform === 'win32' || hostsTypedAgents() || memory.get(OFFERED)) return;
    await memory.update(OFFERED, true);
    const offer = `Run ${agent.title} as a Vela session whenever you type it in a new terminal? It then shows its state, takes messages and outlives a reload.`;
    if (await vscode.window.showInformationMessage(offer, 'Host Typed Agents'))
      await vscode.workspace
        .getConfiguration('vela')
        .update('terminal.hostTypedAgents', true, vscode.ConfigurationTarget.Global);
  });
}
