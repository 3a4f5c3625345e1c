import * as vscode from 'vscode';
import { errorMessage } from '../platform/failures';
import type { SearchQuery, ToSearch } from '../protocol/webview';
import type { Connection } from './connection';
import type { ConversationPanels } from './conversationPanels';
import { loadSchemas } from './loadSchemas';
import { loadPage } from './webviewPage';
import { workspaceFolders } from './windowState';

const VIEW_ID = 'vela.search';

/** The word being typed is searched as a prefix, once it is long enough to narrow anything. */
export const asTyped = (text: string): string =>
  /[\p{L}\p{N}]{2}$/u.test(text) && !/\b(AND|OR|NOT)$/.test(text) ? `${text}*` : text;

/** Search as you type. One query runs at a time, and of those typed meanwhile only the last. */
export function provideSearch(
  extension: vscode.Uri,
  connection: Connection,
  panels: ConversationPanels,
): vscode.Disposable {
  let view: vscode.WebviewView | undefined;
  let next: SearchQuery | undefined;
  let isSearching = false;
  const post = (message: ToSearch): void => void view?.webview.postMessage(message);

  async function search(query: SearchQuery): Promise<void> {
    next = query;
    if (isSearching) return;
    isSearching = true;
    while (next) {
      const { text, everywhere, archived, limit } = next;
      next = undefined;
      await connection
        .call('sessions.search', {
          query: asTyped(text),
          folders: everywhere ? [] : workspaceFolders(),
          archived,
          limit,
        })
        .then(
          (found) => post({ type: 'found', found }),
          (error: unknown) => post({ type: 'problem', message: errorMessage(error) }),
        );
    }
    isSearching = false;
  }

  function resolveWebviewView(resolved: vscode.WebviewView): void {
    view = resolved;
    view.onDidDispose(() => (view = undefined));
    view.webview.onDidReceiveMessage((value: unknown) => {
      const message = loadSchemas().FromSearch.parse(value);
      if (message.type === 'search') void search(message.query);
      else panels.show(message.session, message.hit);
    });
    loadPage(view.webview, extension, 'search');
  }

  return vscode.Disposable.from(
    vscode.window.registerWebviewViewProvider(
      VIEW_ID,
      { resolveWebviewView },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    vscode.commands.registerCommand('vela.searchConversations', async () => {
      await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
      post({ type: 'focus' });
    }),
  );
}
