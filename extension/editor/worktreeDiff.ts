import { join } from 'node:path';
import * as vscode from 'vscode';
import { parseJson } from '../platform/json';
import type { Worktree } from '../protocol/worktree';
import type { Connection } from './connection';
import { loadSchemas } from './loadSchemas';
import { inertNotice } from './notices';

const SCHEME = 'vela-base';

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions('A file at the merge base cannot be changed.');
}

/** Files as they were at a worktree's merge base. As bytes, so that VS Code decodes them as it does the files beside them. */
export function provideOriginals(connection: Connection): vscode.Disposable {
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
    watch: () => new vscode.Disposable(() => undefined),
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 }),
    readFile: async ({ query }) =>
      Buffer.from(
        (await connection.call('worktrees.original', loadSchemas().OriginalQuery.parse(parseJson(query)))).bytes,
        'base64',
      ),
    ...{ readDirectory: refuse, createDirectory: refuse, writeFile: refuse, delete: refuse, rename: refuse },
  };
  return vscode.workspace.registerFileSystemProvider(SCHEME, provider, { isReadonly: true, isCaseSensitive: true });
}

/** Every change in one editor. The right-hand side is the real file, which can be edited and commented on. */
export async function showChanges(connection: Connection, { id, branch, path: top }: Worktree): Promise<void> {
  const { files } = loadSchemas().Changes.parse(await connection.run('vela worktrees changes', [id]));
  if (files.length === 0) return void vscode.window.showInformationMessage(inertNotice(`${branch} has no changes.`));
  const entries = files.map(({ path, change, original }) => {
    const file = vscode.Uri.file(join(top, path));
    const before =
      original &&
      vscode.Uri.file(join(top, original.checkout, original.path)).with({
        scheme: SCHEME,
        query: JSON.stringify({ id, original }),
      });
    return [file, before, change === 'deleted' ? undefined : file];
  });
  await vscode.commands.executeCommand('vscode.changes', `Changes in ${branch}`, entries);
}
