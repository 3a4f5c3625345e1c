import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

/** Loads one of our pages. Its policy lets it run our script and style, and reach nothing at all. */
export function loadPage(webview: vscode.Webview, extension: vscode.Uri, name: 'conversation' | 'search'): void {
  const folder = vscode.Uri.joinPath(extension, 'dist', 'editor');
  const address = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(folder, file)).toString();
  const nonce = randomUUID();
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [folder] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
    <link rel="stylesheet" href="${address(`${name}.css`)}">
  </head>
  <body><script nonce="${nonce}" src="${address(`${name}.js`)}"></script></body>
</html>`;
}
