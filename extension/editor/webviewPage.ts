import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { showFailure } from './notices';

type PageName = 'conversation' | 'search' | 'approvals';

/** The bundler has already escaped any `</script` and `</style` in these. */
const readBundled = async (extension: vscode.Uri, file: string): Promise<string> =>
  new TextDecoder().decode(await vscode.workspace.fs.readFile(vscode.Uri.joinPath(extension, 'dist', 'editor', file)));

/** All in one piece, since each file that a page asks for costs a trip through the window to wherever we run. */
async function pageHtml(extension: vscode.Uri, name: PageName, opening: Promise<unknown>): Promise<string> {
  const [style, script, data] = await Promise.all([
    readBundled(extension, `${name}.css`),
    readBundled(extension, `${name}.js`),
    opening,
  ]);
  const nonce = randomUUID();
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
    <style nonce="${nonce}">${style}</style>
    <script type="application/json" id="opening">${JSON.stringify(data ?? null).replaceAll('<', '\\u003c')}</script>
  </head>
  <body><script nonce="${nonce}">${script}</script></body>
</html>`;
}

/**
 * Loads one of our pages, with any data that it needs for its first frame.
 * Its policy lets it run our script and style, and reach nothing at all.
 */
export function loadPage(
  webview: vscode.Webview,
  extension: vscode.Uri,
  name: PageName,
  opening: Promise<unknown> = Promise.resolve(),
): void {
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [] };
  // Setting it fails only for a page that has been closed meanwhile.
  pageHtml(extension, name, opening)
    .then((html) => void (webview.html = html), showFailure)
    .catch(() => undefined);
}

export const tabIcon = (extension: vscode.Uri): vscode.Uri => vscode.Uri.joinPath(extension, 'media', 'icon.png');
