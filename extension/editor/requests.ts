import * as vscode from 'vscode';
import { errorMessage } from '../platform/failures';
import type { WindowAnswer, WindowRequest } from '../protocol/window';
import type { Connection } from './connection';
import { inertNotice, showFailure } from './notices';
import { openTarget } from './openTarget';

const SHOW_ALL = 'Show Full Text';

async function confirm({ question, action, fullText }: Extract<WindowRequest, { kind: 'confirm' }>): Promise<boolean> {
  for (;;) {
    const choice = await vscode.window.showWarningMessage(
      inertNotice(question),
      action,
      ...(fullText ? [SHOW_ALL] : []),
      'Cancel',
    );
    if (choice !== SHOW_ALL) return choice === action;
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: fullText }), {
      preview: true,
    });
  }
}

async function answer(request: WindowRequest): Promise<WindowAnswer> {
  if (request.kind === 'confirm') return { ok: await confirm(request) };
  const done =
    request.kind === 'open'
      ? openTarget(request.target)
      : vscode.commands.executeCommand('vela.openSession', request.session);
  return Promise.resolve(done).then(
    () => ({ ok: true }),
    (error: unknown) => ({ ok: false, problem: errorMessage(error) }),
  );
}

/** Does what the server asks of this window for a command. */
export function answerRequests(connection: Connection): vscode.Disposable {
  async function serve(id: string, request: WindowRequest): Promise<void> {
    const given = await answer(request);
    const { awaited } = await connection.call('window.answer', { id, answer: given });
    if (!awaited && given.ok && request.kind === 'confirm')
      void vscode.window.showInformationMessage(
        'That question lapsed when the server restarted, so nothing was done. A command that still waits has asked again.',
      );
  }
  return connection.events.subscribe(
    (event) => event.type === 'request' && void serve(event.id, event.request).catch(showFailure),
  );
}
