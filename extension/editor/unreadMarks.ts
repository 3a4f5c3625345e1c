import * as vscode from 'vscode';
import type { SessionModel } from './sessionModel';

const SCHEME = 'vela-session';

export const sessionUri = (id: string): vscode.Uri => vscode.Uri.from({ scheme: SCHEME, path: id });

/** A dot at the end of a row, as VS Code marks a changed file. */
export function markUnread(model: SessionModel): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri[]>();
  const mark = new vscode.FileDecoration('●', 'Unread', new vscode.ThemeColor('list.highlightForeground'));
  return vscode.Disposable.from(
    changed,
    model.changed.subscribe((changes) => {
      const ids = changes.flatMap(({ before, after }) =>
        after && after.unread !== (before?.unread ?? false) ? after.id : [],
      );
      if (ids.length > 0) changed.fire(ids.map(sessionUri));
    }),
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: changed.event,
      provideFileDecoration: ({ scheme, path }) => (scheme === SCHEME && model.get(path)?.unread ? mark : undefined),
    }),
  );
}
