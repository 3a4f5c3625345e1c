import * as vscode from 'vscode';
import { plural } from '../../platform/plainText';
import type { SessionStatus } from '../../protocol/session';
import { userEnvironment } from '../launchContext';
import { loadSchemas } from '../loadSchemas';
import { inertNotice } from '../notices';
import { confirm, busy, onSession, type Action, type Parts } from './action';

const showText = async (content: string, language: string): Promise<unknown> =>
  vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content, language }));

function confirmErasure(what: string): Promise<boolean> {
  const detail = "Vela's copy cannot be brought back or imported again. The agent's own files stay as they are.";
  return confirm(`Erase ${what}?`, detail, 'Erase');
}

/** Reading, naming and putting away sessions. */
export function historyActions({ connection, model, panels }: Parts): Record<string, Action> {
  const sessionsCommand =
    (verb: string) =>
    ({ id }: SessionStatus) =>
      connection.run(`vela sessions ${verb}`, [id]);
  const hasConversation = ({ agent }: SessionStatus): boolean => agent !== null;

  async function importAll(): Promise<void> {
    const options = { location: vscode.ProgressLocation.Notification, title: 'Importing history' };
    const result = await vscode.window.withProgress(options, async (progress) =>
      connection.run('vela import', ['--all'], {
        env: await userEnvironment(),
        onNote: (message) => progress.report({ message }),
      }),
    );
    const { conversations, messages, skipped } = loadSchemas().Imported.parse(result);
    const done = `${plural(conversations, 'conversation')} with ${plural(messages, 'message')} can be searched.`;
    if (skipped.length === 0) return void vscode.window.showInformationMessage(done);
    const list = skipped.map(({ path, problem }) => `${path}: ${problem}\n`).join('');
    // Not awaited: the search view goes on once the import is over.
    void vscode.window
      .showWarningMessage(`${done} ${plural(skipped.length, 'transcript')} could not be read in full.`, 'Show Which')
      .then((isChosen) => isChosen && showText(list, 'plaintext'));
  }

  return {
    importHistory: importAll,
    showConversation: onSession(model, 'Show Conversation', hasConversation, ({ id }) => panels.show(id)),
    copySessionId: onSession(
      model,
      'Copy Session ID',
      () => true,
      ({ id }) => vscode.env.clipboard.writeText(id),
    ),
    renameSession: onSession(
      model,
      'Rename Session',
      ({ deleted }) => !deleted,
      async ({ id, name: value }) => {
        const name = await vscode.window.showInputBox({ title: 'Rename Session', value });
        if (name !== undefined) await connection.run('vela sessions rename', [id, '--', name]);
      },
    ),
    exportSession: onSession(model, 'Export Session as Markdown', hasConversation, async ({ id }) =>
      showText(
        loadSchemas().Exported.parse(await connection.run('vela sessions export', [id, '--tools'])).markdown,
        'markdown',
      ),
    ),
    archiveSession: onSession(
      model,
      'Archive Session',
      ({ archived, deleted }) => !archived && !deleted,
      sessionsCommand('archive'),
    ),
    deleteSession: onSession(model, 'Move Session to Trash', ({ deleted }) => !deleted, sessionsCommand('delete')),
    restoreSession: onSession(
      model,
      'Restore Session',
      ({ archived, deleted }) => archived || deleted,
      sessionsCommand('restore'),
    ),
    eraseSession: onSession(
      model,
      'Erase Session Now',
      ({ deleted }) => deleted,
      async (session) => {
        if (await confirmErasure(inertNotice(`“${session.name}”`)))
          await busy('Erasing', () => sessionsCommand('erase')(session));
      },
    ),
    async emptyTrash() {
      const ids = model.all().flatMap(({ id, deleted }) => (deleted ? id : []));
      if (ids.length === 0) return void vscode.window.showInformationMessage('The Trash is empty.');
      if (await confirmErasure(`${plural(ids.length, 'session')} in the Trash`))
        await busy('Erasing', () => connection.run('vela sessions erase', ids));
    },
  };
}
