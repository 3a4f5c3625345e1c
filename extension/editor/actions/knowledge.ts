import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Memory } from '../../protocol/knowledge';
import { localTime, REVISED_BY } from '../../protocol/wording';
import { livePick } from '../kb/livePick';
import { memoryIdOf, memoryUri } from '../kb/memoryFiles';
import { userEnvironment } from '../launchContext';
import { loadSchemas } from '../loadSchemas';
import { inertLabel, inertNotice } from '../notices';
import { pickOne } from '../pickers';
import { workspaceFolders } from '../windowState';
import { asTyped } from '../searchView';
import { busy, confirm, onSession, type Action, type Parts } from './action';

const MEMORY_NODE = 'memory ';

const openMemory = (memory: Pick<Memory, 'id' | 'title'>): Thenable<unknown> =>
  vscode.window.showTextDocument(memoryUri(memory));

/** Memories, their review, and vaults of notes. */
export function knowledgeActions({ connection, model, knowledge, panels }: Parts): Record<string, Action> {
  /** On the one that was clicked, else the one in the editor, else one that the user picks. */
  const onMemory =
    (title: string, act: (memory: Memory) => unknown, takesActive = true): Action =>
    async (node) => {
      const clicked = node?.startsWith(MEMORY_NODE) ? node.slice(MEMORY_NODE.length) : undefined;
      const id =
        clicked ??
        (takesActive ? memoryIdOf(vscode.window.activeTextEditor?.document.uri) : undefined) ??
        (await pickOne(knowledge.memories, title, (each) => [each.title, each.tags.join(' ')]))?.id;
      if (id) await act(await connection.call('memories.read', { id }));
    };

  async function newMemory(): Promise<void> {
    const title = await vscode.window.showInputBox({ title: 'New Memory', prompt: 'Its title. The text comes next.' });
    if (!title?.trim()) return;
    const project = workspaceFolders()
      .slice(0, 1)
      .map((folder) => `--project=${folder}`);
    const result = await connection.run('vela kb remember', [...project, '--', `# ${title}`]);
    const { memory } = loadSchemas().Remembered.parse(result);
    const last = memory.markdown.split('\n').length - 2;
    await vscode.window.showTextDocument(memoryUri(memory), { selection: new vscode.Range(last, 0, last, 0) });
  }

  async function showRevisions(memory: Memory): Promise<void> {
    const revision = await pickOne(memory.revisions.toReversed(), 'Compare With a Revision', ({ number, by, at }) => [
      `Revision ${number}`,
      `${REVISED_BY[by]}, ${localTime(at)}`,
    ]);
    if (!revision) return;
    const title = `${memory.title} (revision ${revision.number} ↔ now)`;
    await vscode.commands.executeCommand('vscode.diff', memoryUri(memory, revision.number), memoryUri(memory), title);
  }

  async function search(): Promise<void> {
    const prompts = { title: 'Search Memories and Notes', placeholder: 'Words, "a phrase", prefix*, OR, NOT' };
    const picked = await livePick(prompts, async (typed) => {
      const { memories, notes } = await connection.call('knowledge.search', { query: asTyped(typed) });
      const item = (
        icon: string,
        uri: vscode.Uri,
        { title, excerpt }: { title: string; excerpt: string },
        about: string,
      ): vscode.QuickPickItem & { uri: vscode.Uri } => ({
        ...{ uri, iconPath: new vscode.ThemeIcon(icon) },
        ...{ label: inertLabel(title), description: inertLabel(about), detail: inertLabel(excerpt) },
      });
      const folderOf = (vault: string): string => knowledge.vaults.find(({ id }) => id === vault)?.folder ?? '';
      return [
        ...memories.results.map((each) => item('lightbulb', memoryUri(each), each, each.source?.name ?? '')),
        ...notes.results.map((each) =>
          item('book', vscode.Uri.file(join(folderOf(each.vault), each.path)), each, `${each.vault}/${each.path}`),
        ),
      ];
    });
    if (picked) await vscode.window.showTextDocument(picked.uri);
  }

  /** What a `dreaming` session has in place of a conversation. */
  async function showReview(session: string | undefined): Promise<void> {
    const { state, outcome, memories } = await connection.call('reviews.read', { session: session ?? '' });
    const [only] = memories.length === 1 ? memories : [];
    const said = { running: 'is under way', cancelled: 'was cancelled', failed: 'has failed', done: 'has finished' }[
      state
    ];
    if (memories.length === 0)
      return void vscode.window.showInformationMessage(
        inertNotice(`The review ${said}${outcome ? `: ${outcome}` : '.'}`),
      );
    const memory = only ?? (await pickOne(memories, `Review: ${outcome}`, ({ title }) => [title]));
    if (memory) await openMemory(memory);
  }

  async function addVault(): Promise<void> {
    const options = { canSelectFolders: true, canSelectFiles: false, title: 'Add a Folder of Notes', openLabel: 'Add' };
    const [folder] = (await vscode.window.showOpenDialog(options)) ?? [];
    if (folder) await busy('Indexing notes', () => connection.run('vela kb add-vault', ['--', folder.fsPath]));
  }

  async function removeVault(node: string | undefined): Promise<void> {
    const vault =
      knowledge.vaults.find(({ id }) => node === `vault ${id}`) ??
      (await pickOne(knowledge.vaults, 'Remove Vault', ({ id, folder }) => [id, folder]));
    if (vault?.isInSettings)
      await vscode.commands.executeCommand('workbench.action.openSettings', 'vela.knowledge.vaults');
    else if (vault) await connection.run('vela kb remove-vault', ['--', vault.id]);
  }

  return {
    ...{ newMemory, searchKnowledge: search, showReview, addVault, removeVault },
    openMemory: onMemory('Open Memory', openMemory, false),
    showMemoryRevisions: onMemory('Show Revisions', showRevisions),
    showMemorySource: onMemory('Show Source', ({ source }) =>
      source ? panels.show(source.id) : void vscode.window.showInformationMessage('That memory has no source session.'),
    ),
    deleteMemory: onMemory('Delete Memory', async ({ id, title }) => {
      if (await confirm(`Delete “${title}”?`, 'All its revisions go with it. This cannot be undone.', 'Delete'))
        await connection.run('vela kb forget', [id]);
    }),
    reviewSession: onSession(
      model,
      'Draw Memories From Session',
      ({ agent, messages, deleted }) => agent !== null && messages > 0 && !deleted,
      async ({ id }) => connection.run('vela kb review', [id], { env: await userEnvironment() }),
    ),
  };
}
