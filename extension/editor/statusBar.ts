import * as vscode from 'vscode';
import { plural } from '../platform/plainText';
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

  const jobsItem = vscode.window.createStatusBarItem('vela.jobs', vscode.StatusBarAlignment.Left, 9);
  jobsItem.name = 'Vela Jobs';
  jobsItem.command = 'vela.showJobLog';

  const cardsItem = vscode.window.createStatusBarItem('vela.approvals', vscode.StatusBarAlignment.Left, 8);
  cardsItem.name = 'Vela Approvals';
  cardsItem.command = 'vela.showApprovals';
  cardsItem.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');

  function updateCards(): void {
    cardsItem.text = `$(shield) ${model.approvals.length} to approve`;
    if (model.approvals.length > 0) cardsItem.show();
    else cardsItem.hide();
  }

  function updateJobs(): void {
    const jobs = model.jobs();
    jobsItem.text = `$(server-process) ${plural(jobs.length, 'job')}`;
    jobsItem.tooltip = jobs.map(({ session, job }) => `${job.label} (${session.name}): ${job.command}`).join('\n');
    if (jobs.length > 0) jobsItem.show();
    else jobsItem.hide();
  }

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
  return vscode.Disposable.from(
    item,
    jobsItem,
    cardsItem,
    model.workChanged.subscribe(updateCards),
    model.changed.subscribe(update),
    model.changed.subscribe(updateJobs),
  );
}
