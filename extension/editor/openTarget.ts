import * as vscode from 'vscode';
import { asObject, asObjects } from '../platform/json';
import type { OpenTarget } from '../protocol/window';

const MARKDOWN = /\.(md|markdown|mdown|mkd)$/i;
const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;
const MARKDOWN_EDITOR = 'vscode.markdown.editor';
const MARKDOWN_PREVIEW = 'vscode.markdown.preview.editor';

function markdownViewType(): string {
  const manifest: unknown = vscode.extensions.getExtension('vscode.markdown-language-features')?.packageJSON;
  const editors = asObjects(asObject(asObject(manifest).contributes).customEditors);
  return editors.some(({ viewType }) => viewType === MARKDOWN_EDITOR) ? MARKDOWN_EDITOR : MARKDOWN_PREVIEW;
}

/** Never over a terminal, and never taking the keyboard: the person may be typing to the agent that asked. */
function placement(): { viewColumn: vscode.ViewColumn; preserveFocus: true; preview: false } {
  const { activeTabGroup, all } = vscode.window.tabGroups;
  const free = [activeTabGroup, ...all].find(({ activeTab }) => !(activeTab?.input instanceof vscode.TabInputTerminal));
  return { viewColumn: free?.viewColumn ?? vscode.ViewColumn.Beside, preserveFocus: true, preview: false };
}

async function reachableUrl(address: string): Promise<string> {
  const url = new URL(address);
  if (!LOOPBACK.test(url.hostname)) return address;
  // Some versions drop the path and query, so only the origin is resolved.
  const origin = await vscode.env.asExternalUri(vscode.Uri.parse(url.origin));
  return origin.toString(true).replace(/\/$/, '') + url.pathname + url.search + url.hash;
}

export async function openTarget(target: OpenTarget): Promise<void> {
  const { executeCommand } = vscode.commands;
  if (target.kind === 'url')
    return executeCommand('simpleBrowser.api.open', await reachableUrl(target.url), placement());
  const uri = vscode.Uri.file(target.path);
  if (target.line !== undefined) {
    const position = new vscode.Position(Math.max(0, target.line - 1), Math.max(0, (target.column ?? 1) - 1));
    return void (await vscode.window.showTextDocument(uri, {
      ...placement(),
      selection: new vscode.Range(position, position),
    }));
  }
  if (MARKDOWN.test(target.path)) return executeCommand('vscode.openWith', uri, markdownViewType(), placement());
  return executeCommand('vscode.open', uri, placement());
}
