import * as vscode from 'vscode';
import { errorMessage } from '../platform/failures';
import type { FromSearch, SearchQuery, ToSearch } from '../protocol/webview';
import { coalesced } from './chat/coalesced';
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
  let latest: SearchQuery;
  let isListening = false;
  let wantsFocus = false;
  const post = (message: ToSearch): void => void view?.webview.postMessage(message);

  const searchLatest = coalesced(async () => {
    const { text, everywhere, archived, limit } = latest;
    const folders = everywhere ? [] : workspaceFolders();
    await connection.call('sessions.search', { query: asTyped(text), folders, archived, limit }).then(
      (found) => post({ type: 'found', found }),
      (error: unknown) => post({ type: 'problem', message: errorMessage(error) }),
    );
  });

  function search(query: SearchQuery): void {
    latest = query;
    void searchLatest();
  }

  /** A page that is still loading can lose both the keyboard and our message, so it is given them again once it listens. */
  async function focus(): Promise<void> {
    wantsFocus = !isListening;
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    post({ type: 'focus' });
  }

  function take(message: FromSearch): void {
    if (message.type === 'search') return search(message.query);
    if (message.type === 'import')
      return void vscode.commands.executeCommand('vela.importHistory').then(() => search(message.query));
    if (message.type === 'open') return panels.show(message.session, message.hit);
    isListening = true;
    if (wantsFocus) void focus();
  }

  function resolveWebviewView(resolved: vscode.WebviewView): void {
    view = resolved;
    view.onDidDispose(() => ([view, isListening] = [undefined, false]));
    view.webview.onDidReceiveMessage((value: unknown) => take(loadSchemas().FromSearch.parse(value)));
    loadPage(view.webview, extension, 'search');
  }

  return vscode.Disposable.from(
    vscode.window.registerWebviewViewProvider(
      VIEW_ID,
      { resolveWebviewView },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    vscode.commands.registerCommand('vela.searchConversations', focus),
  );
}
