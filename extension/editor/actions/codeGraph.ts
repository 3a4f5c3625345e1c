import { realpath } from 'node:fs/promises';
import { basename, relative, sep } from 'node:path';
import * as vscode from 'vscode';
import { errorCode, ifMissing } from '../../platform/failures';
import { isWithin } from '../../platform/paths';
import type { Relation } from '../../protocol/graph';
import { livePick } from '../kb/livePick';
import { symbolIcon } from '../kb/relationsView';
import { userEnvironment } from '../launchContext';
import { inertLabel, inertNotice } from '../notices';
import { folderFor } from '../pickers';
import { busy, confirm, type Action, type Parts } from './action';

/** Turning a project's code graph on and off, and asking it about a symbol. */
export function codeGraphActions({ connection, model, knowledge, relations }: Parts): Record<string, Action> {
  const checkoutFor = async (node: string | undefined): Promise<string | undefined> =>
    knowledge.graphs.find(({ checkout }) => node === `graph ${checkout}`)?.checkout ?? folderFor(node);

  async function enable(folder: string | undefined): Promise<boolean> {
    const detail =
      'The index is a folder in each checkout, which git does not see. Unless codegraph is on your PATH, ' +
      'it is first installed with npm (about 300 MB). Your code stays on this machine.';
    if (!folder || !(await confirm(`Index the code of “${basename(folder)}”?`, detail, 'Index'))) return false;
    const title = inertNotice(`Indexing ${basename(folder)}`);
    await vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title }, async (progress) =>
      connection.run('vela kb enable', ['--', folder], {
        env: await userEnvironment(),
        onNote: (text) => progress.report({ message: inertNotice(text.split(': ').at(-1) ?? '') }),
      }),
    );
    return true;
  }

  /** The word at the cursor, as an id. */
  async function atCursor(): Promise<{ cwd: string; id: string; word: string } | undefined> {
    const editor = vscode.window.activeTextEditor;
    if (editor?.document.uri.scheme !== 'file') return undefined;
    const { document, selection } = editor;
    const path = await realpath(document.uri.fsPath).catch(ifMissing(document.uri.fsPath));
    const cwd =
      model.worktreeHolding(path)?.path ?? knowledge.graphs.find(({ checkout }) => isWithin(path, checkout))?.checkout;
    if (!cwd) return undefined;
    const range = document.getWordRangeAtPosition(selection.active);
    const word = range ? document.getText(range) : '';
    return {
      cwd,
      word,
      id: `${relative(cwd, path).replaceAll(sep, '/')}:${selection.active.line + 1}${word && `#${word}`}`,
    };
  }

  async function show(relation: Relation): Promise<void> {
    const here = await atCursor();
    const cwd = here?.cwd ?? (await folderFor(undefined));
    const isOff = knowledge.graphs.some(({ checkout, state }) => state === 'off' && cwd && isWithin(cwd, checkout));
    if (!cwd || (isOff && !(await enable(cwd)))) return;
    const open = (id: string): Thenable<void> =>
      busy('Asking the code graph', () => relations.show({ cwd, id }, relation));
    try {
      if (here) return await open(here.id);
    } catch (error) {
      if (errorCode(error) !== 'unknown-symbol') throw error;
    }
    const picked = await livePick(
      { title: 'Choose a Symbol', placeholder: 'Type its name', value: here?.word },
      async (query) =>
        (await connection.call('graph.search', { cwd, query })).results.map((symbol) => ({
          id: symbol.id,
          label: inertLabel(symbol.name),
          description: inertLabel(`${symbol.file}:${symbol.line}`),
          iconPath: symbolIcon(symbol),
        })),
    );
    if (picked) await open(picked.id);
  }

  const switchTo = (relation: Relation) => () => relations.subject && relations.show(relations.subject, relation);

  return {
    enableCodeGraph: async (node) => enable(await checkoutFor(node)),
    async disableCodeGraph(node) {
      const folder = await checkoutFor(node);
      const detail = 'The index of each of its checkouts is deleted. You can build it again at any time.';
      if (folder && (await confirm(`Turn off the code graph of “${basename(folder)}”?`, detail, 'Turn Off')))
        await connection.run('vela kb disable', ['--', folder]);
    },
    ...{ showCallers: () => show('callers'), showCallees: () => show('callees'), showImpact: () => show('impact') },
    ...{
      switchToCallers: switchTo('callers'),
      switchToCallees: switchTo('callees'),
      switchToImpact: switchTo('impact'),
    },
    closeRelations: () => relations.close(),
  };
}
