import * as vscode from 'vscode';
import { errorCode } from '../../platform/failures';
import { oneLine } from '../../platform/plainText';
import type { Memory } from '../../protocol/knowledge';
import type { Connection } from '../connection';

const SCHEME = 'vela-memory';

/** The title only names the tab. With a revision's number, it is that revision, which cannot be changed. */
export const memoryUri = ({ id, title }: Pick<Memory, 'id' | 'title'>, revision?: number): vscode.Uri =>
  vscode.Uri.from({
    scheme: SCHEME,
    path: `/${id}/${oneLine(title, 60).replace(/[\\/]/g, ' ')}.md`,
    query: revision === undefined ? '' : String(revision),
  });

export const memoryIdOf = (uri: vscode.Uri | undefined): string | undefined =>
  uri?.scheme === SCHEME ? uri.path.split('/')[1] : undefined;

/** Serves each memory as a Markdown file, so that saving it makes a revision. */
export function provideMemoryFiles(connection: Connection): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  async function read(uri: vscode.Uri): Promise<{ memory: Memory; bytes: Buffer }> {
    const memory = await connection.call('memories.read', { id: memoryIdOf(uri) ?? '' }).catch((error: unknown) => {
      throw errorCode(error) === 'unknown-memory' ? vscode.FileSystemError.FileNotFound(uri) : error;
    });
    const shown = uri.query ? memory.revisions[Number(uri.query) - 1] : memory;
    if (!shown) throw vscode.FileSystemError.FileNotFound(uri);
    return { memory, bytes: Buffer.from(shown.markdown) };
  }
  const refuse = (): never => {
    throw vscode.FileSystemError.NoPermissions('Make and delete memories in the Knowledge view.');
  };
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: changed.event,
    watch: () => new vscode.Disposable(() => undefined),
    async stat(uri) {
      if (!uri.path.endsWith('.md')) return { type: vscode.FileType.Directory, ctime: 0, mtime: 0, size: 0 };
      const { memory, bytes } = await read(uri);
      return {
        ...{ type: vscode.FileType.File, size: bytes.length },
        ...{ ctime: Date.parse(memory.createdAt), mtime: Date.parse(memory.updatedAt) },
        permissions: uri.query ? vscode.FilePermission.Readonly : undefined,
      };
    },
    readFile: async (uri) => (await read(uri)).bytes,
    async writeFile(uri, content) {
      await connection.run('vela kb remember', ['--id', memoryIdOf(uri) ?? '', '--', Buffer.from(content).toString()]);
    },
    readDirectory: () => [],
    ...{ createDirectory: refuse, delete: refuse, rename: refuse },
  };
  return vscode.Disposable.from(
    vscode.workspace.registerFileSystemProvider(SCHEME, provider, { isCaseSensitive: true }),
    connection.events.subscribe(({ type }) => {
      const open = type === 'memories' ? vscode.workspace.textDocuments.filter(({ uri }) => memoryIdOf(uri)) : [];
      if (open.length > 0) changed.fire(open.map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri })));
    }),
  );
}
