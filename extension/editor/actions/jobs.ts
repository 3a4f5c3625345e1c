import * as vscode from 'vscode';
import { inertLabel } from '../notices';
import type { SessionJob } from '../sessionModel';
import { busy, type Action, type Parts } from './action';

/** Reading and stopping jobs. The argument is a job's id. */
export function jobActions({ connection, model, logs }: Parts): Record<string, Action> {
  const onJob =
    (title: string, act: (found: SessionJob) => unknown): Action =>
    async (id) => {
      const all = model.jobs();
      if (id === undefined && all.length === 0) return void vscode.window.showInformationMessage('No job is running.');
      const items = all.map((found) => ({
        found,
        label: inertLabel(found.job.label),
        description: inertLabel(found.session.name),
        detail: inertLabel(found.job.command),
      }));
      const chosen = id === undefined ? (await vscode.window.showQuickPick(items, { title }))?.found : model.job(id);
      if (chosen) await act(chosen);
    };
  return {
    showJobLog: onJob('Show Job Log', ({ session, job }) => logs.show(session.name, job)),
    stopJob: onJob('Stop Job', ({ job }) => busy('Stopping', () => connection.call('jobs.stop', { id: job.id }))),
  };
}
