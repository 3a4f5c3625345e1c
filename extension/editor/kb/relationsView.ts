import { join } from 'node:path';
import * as vscode from 'vscode';
import { plural } from '../../platform/plainText';
import type { CodeSymbol, Reached, Relation } from '../../protocol/graph';
import type { Connection } from '../connection';
import { showFailure } from '../notices';

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const VIEW = 'vela.relations';
const TITLES: Record<Relation, string> = { callers: 'Callers', callees: 'Callees', impact: 'Impact' };
const ICONS: Record<string, string> = {
  ...{ type_alias: 'interface', trait: 'interface', protocol: 'interface', enum_member: 'enum-member' },
  ...{ component: 'class', union: 'struct', route: 'event', import: 'module', export: 'module' },
};

export const symbolIcon = ({ kind }: CodeSymbol): vscode.ThemeIcon =>
  new vscode.ThemeIcon(`symbol-${ICONS[kind] ?? kind}`);

interface Row {
  symbol: CodeSymbol & Partial<Reached>;
  parent?: Row;
  /** Once they are known. */
  children?: Row[];
  /** How many there were, if not all are shown. */
  total?: number;
}

const recurs = ({ symbol, parent }: Row, id = symbol.id): boolean =>
  parent !== undefined && (parent.symbol.id === id || recurs(parent, id));

/** One symbol's callers, callees or impact, as a tree that asks for each level when it is opened. */
export class RelationsView implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private shown: { root: Row; relation: Relation; checkout: string } | undefined;
  private readonly refreshed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.refreshed.event;
  private readonly view = vscode.window.createTreeView(VIEW, { treeDataProvider: this });

  constructor(private readonly connection: Connection) {}

  /** The symbol at the top, and its checkout. */
  get subject(): { cwd: string; id: string } | undefined {
    return this.shown && { cwd: this.shown.checkout, id: this.shown.root.symbol.id };
  }

  async show(subject: { cwd: string; id: string }, relation: Relation): Promise<void> {
    const { symbol, results, total, checkout } = await this.connection.call('graph.walk', { ...subject, relation });
    const root: Row = { symbol };
    this.fill(root, results, total);
    this.shown = { root, relation, checkout };
    this.view.title = TITLES[relation];
    this.view.message =
      total === 0 ? `The graph knows no ${TITLES[relation].toLowerCase()} of this symbol.` : undefined;
    this.refreshed.fire(undefined);
    await vscode.commands.executeCommand('setContext', 'vela.hasRelations', true);
    await vscode.commands.executeCommand(`${VIEW}.focus`);
  }

  async close(): Promise<void> {
    this.shown = undefined;
    await vscode.commands.executeCommand('setContext', 'vela.hasRelations', false);
  }

  async getChildren(row?: Row): Promise<Row[]> {
    if (!this.shown) return [];
    const { root, relation, checkout: cwd } = this.shown;
    if (row && !row.children)
      await this.connection
        .call('graph.walk', { cwd, id: row.symbol.id, relation })
        .then(({ results, total }) => this.fill(row, results, total), showFailure);
    return row ? (row.children ?? []) : [root];
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { name, kind, signature, edge, at, ...definition } = row.symbol;
    // Who depends on a symbol is best seen where it does so, and what a symbol calls where that is defined.
    const { file, line } = (this.shown?.relation !== 'callees' && at) || definition;
    const selection = new vscode.Range(line - 1, 0, line - 1, 0);
    const uri = vscode.Uri.file(join(this.shown?.checkout ?? '', file));
    const cut = row.total && `${row.children?.length} of ${plural(row.total, 'symbol')}`;
    return {
      label: name,
      description: [`${file}:${line}`, edge !== 'calls' && edge, recurs(row) && 'recursive', cut]
        .filter(Boolean)
        .join(' · '),
      tooltip: [`${kind} ${name}`, signature, definition.id].filter(Boolean).join('\n'),
      iconPath: symbolIcon(row.symbol),
      collapsibleState: recurs(row) || row.children?.length === 0 ? None : row.parent ? Collapsed : Expanded,
      command: { command: 'vscode.open', title: 'Open', arguments: [uri, { selection, preserveFocus: true }] },
    };
  }

  dispose(): void {
    this.view.dispose();
  }

  /** What depends on a class's member comes with the class, and goes under that member. */
  private fill(parent: Row, results: Reached[], total: number): void {
    const rows = new Map<string, Row>();
    parent.children = [];
    parent.total = total > results.length ? total : undefined;
    for (const symbol of results) {
      const above = rows.get(symbol.via) ?? parent;
      const row = { symbol, parent: above, children: symbol.depth === 0 ? [] : undefined };
      if (symbol.depth === 0) rows.set(symbol.id, row);
      above.children?.push(row);
    }
  }
}
