import { basename } from 'node:path';
import * as vscode from 'vscode';
import { oneLine, plural } from '../../platform/plainText';
import type { GraphStatus } from '../../protocol/graph';
import type { MemorySummary, VaultStatus } from '../../protocol/knowledge';
import { graphText, vaultText } from '../../protocol/wording';
import { colouredIcon } from '../appearance';
import type { Connection } from '../connection';

const { Expanded } = vscode.TreeItemCollapsibleState;
/** It has no arguments, because VS Code drops a click on a command that has some if the row has just been refreshed. */
const OPEN_SELECTED = 'vela.openSelectedMemory';

const GRAPH_ICONS: Record<GraphStatus['state'], [icon: string, colour?: string]> = {
  off: ['circle-slash', 'descriptionForeground'],
  installing: ['loading~spin', 'charts.blue'],
  indexing: ['loading~spin', 'charts.blue'],
  ready: ['pass', 'charts.green'],
  idle: ['pass', 'charts.green'],
  failed: ['error', 'list.errorForeground'],
};

const graphItem = (graph: GraphStatus): vscode.TreeItem => ({
  id: `graph ${graph.checkout}`,
  label: basename(graph.checkout),
  description: graphText(graph),
  tooltip: [graph.checkout, graph.problem].filter(Boolean).join('\n'),
  iconPath: colouredIcon(...GRAPH_ICONS[graph.state]),
  contextValue: `graph ${graph.state}`,
});

const memoryItem = ({ id, title, tags, source, project, edited }: MemorySummary): vscode.TreeItem => ({
  id: `memory ${id}`,
  label: title,
  description: tags.map((tag) => `#${tag}`).join(' '),
  tooltip: [title, source && `From “${source.name}”${edited ? ', and edited' : ''}`, project]
    .filter(Boolean)
    .join('\n'),
  iconPath: colouredIcon('lightbulb'),
  contextValue: source ? 'memory drawn' : 'memory',
  command: { command: OPEN_SELECTED, title: 'Open' },
});

const vaultItem = (vault: VaultStatus): vscode.TreeItem => ({
  id: `vault ${vault.id}`,
  label: vault.id,
  description: oneLine(vaultText(vault), 80),
  tooltip: [vault.folder, vault.problem].filter(Boolean).join('\n'),
  iconPath: vault.problem ? colouredIcon('warning', 'list.warningForeground') : colouredIcon('book'),
  contextValue: 'vault',
});

const offer = (label: string, icon: string, command: string): vscode.TreeItem => ({
  id: command,
  label,
  iconPath: colouredIcon(icon, 'descriptionForeground'),
  command: { command, title: label },
});

/** The Knowledge view, and what the server last said of graphs, memories and vaults. A node is its item's id. */
export class KnowledgeView implements vscode.TreeDataProvider<string>, vscode.Disposable {
  graphs: GraphStatus[] = [];
  vaults: VaultStatus[] = [];
  memories: MemorySummary[] = [];
  private total = 0;
  private readonly items = new Map<string, vscode.TreeItem>();
  private readonly refreshed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.refreshed.event;
  private readonly subscriptions: vscode.Disposable;

  constructor(connection: Connection) {
    const view = vscode.window.createTreeView('vela.knowledge', { treeDataProvider: this });
    this.subscriptions = vscode.Disposable.from(
      view,
      vscode.commands.registerCommand(OPEN_SELECTED, () =>
        vscode.commands.executeCommand('vela.openMemory', view.selection[0]),
      ),
      connection.events.subscribe((event) => {
        if (event.type === 'sources') [this.graphs, this.vaults] = [event.graphs, event.vaults];
        else if (event.type === 'memories') [this.memories, this.total] = [event.memories, event.total];
        else return;
        const hasGraph = this.graphs.some(({ state }) => state !== 'off');
        void vscode.commands.executeCommand('setContext', 'vela.hasCodeGraph', hasGraph);
        this.refreshed.fire(undefined);
      }),
    );
  }

  getChildren(node?: string): string[] {
    if (node === undefined) this.items.clear();
    const items = this.itemsUnder(node);
    for (const item of items) this.items.set(item.id ?? '', item);
    return items.map(({ id = '' }) => id);
  }

  getTreeItem(node: string): vscode.TreeItem {
    return this.items.get(node) ?? {};
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private itemsUnder(node: string | undefined): vscode.TreeItem[] {
    const { graphs, vaults, memories, total } = this;
    if (node === 'graphs') return graphs.map(graphItem);
    if (node === 'vaults')
      return vaults.length > 0 ? vaults.map(vaultItem) : [offer('Add a vault…', 'add', 'vela.addVault')];
    if (node === 'memories' && total === 0) return [offer('Write a memory…', 'add', 'vela.newMemory')];
    if (node === 'memories') {
      const older = offer(`Search ${plural(total - memories.length, 'older one')}…`, 'search', 'vela.searchKnowledge');
      return [...memories.map(memoryItem), ...(total > memories.length ? [older] : [])];
    }
    const groups = [
      { id: 'graphs', label: 'Code Graph', iconPath: colouredIcon('type-hierarchy') },
      { id: 'vaults', label: 'Notes', iconPath: colouredIcon('library') },
      {
        id: 'memories',
        label: 'Memories',
        iconPath: colouredIcon('database'),
        description: total > 0 && String(total),
      },
    ];
    return node ? [] : groups.map((group) => ({ ...group, contextValue: group.id, collapsibleState: Expanded }));
  }
}
