import * as vscode from 'vscode';
import { errorMessage } from '../platform/failures';
import type { WindowAnswer, WindowRequest } from '../protocol/window';
import type { Connection } from './connection';
import { showFailure } from './notices';
import { openTarget } from './openTarget';

function answer(request: WindowRequest): Promise<WindowAnswer> {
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
  const serve = async (id: string, request: WindowRequest): Promise<unknown> =>
    connection.call('window.answer', { id, answer: await answer(request) });
  return connection.events.subscribe(
    (event) => event.type === 'request' && void serve(event.id, event.request).catch(showFailure),
  );
}
