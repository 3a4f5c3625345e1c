import * as vscode from 'vscode';
import type { SessionStatus, State } from '../protocol/session';
import { stateText } from './appearance';
import type { SessionModel } from './sessionModel';

const ICONS: [State, string][] = [
  ['asking', 'bell-dot'],
  ['working', 'loading~spin'],
  ['waiting', 'pass'],
];

/** Counts the live agents by state, and stands out while any of them needs a person. */
export function showStatus(model: SessionModel): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('vela.status', vscode.StatusBarAlignment.Left, 10);
  item.name = 'Vela Sessions';
  item.command = 'vela.openSession';

  function update(): void {
    const agents = model.all().filter(({ live, agent }) => live && agent !== null);
    const inState = (wanted: State): SessionStatus[] => agents.filter(({ state }) => state === wanted);
    const present = ICONS.filter(([state]) => inState(state).length > 0);
    const unread = model.needingPerson().filter(({ state }) => state !== 'asking').length;
    const counts = present.map(([state, icon]) => `$(${icon}) ${inState(state).length} ${state}`);
    item.text = ['Vela', ...counts, ...(unread > 0 ? [`$(mail) ${unread} unread`] : [])].join('  ');
    item.tooltip =
      agents.map((session) => `${session.name}: ${stateText(session)}`).join('\n') ||
      'No agent is running. Click to open a session.';
    item.accessibilityInformation = {
      label: item.text.replace(/ +\$\(\S+\)/g, ','),
    };
    item.backgroundColor =
      inState('asking').length > 0 ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
  }

  update();
  item.show();
  return vscode.Disposable.from(item, model.changed.subscribe(update));
}
