import spawn from 'cross-spawn';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { definedVariables } from '../extension/platform/environment';
import { findProgram } from '../extension/platform/programs';
import { EXIT, noEditor, noSuchPath } from '../extension/protocol/errors';

const EDITORS = ['code', 'code-insiders', 'codium'];

/** VS Code's own command focuses the window that has the folder open, or opens one. */
export async function openEditor(path: string): Promise<number> {
  if (!existsSync(path)) throw noSuchPath(path);
  const { VELA_EDITOR, VSCODE_IPC_HOOK_CLI } = process.env;
  // In one of its own terminals, `code-server` is the command that talks to the window.
  const names = VELA_EDITOR ? [VELA_EDITOR] : [...(VSCODE_IPC_HOOK_CLI ? ['code-server'] : []), ...EDITORS];
  const editor = names.map((name) => findProgram(name, definedVariables(process.env))).find(Boolean);
  if (!editor) throw noEditor(names);
  // An editor that this starts must not belong to the session, or be stopped with it.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(VELA_(?!HOME$)|ELECTRON_RUN_AS_NODE$)/.test(name)),
  );
  const child = spawn(editor, [resolve(path)], { env, stdio: 'inherit' });
  await once(child, 'exit');
  return child.exitCode ?? EXIT.failure;
}
