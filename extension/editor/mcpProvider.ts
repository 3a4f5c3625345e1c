import * as vscode from 'vscode';
import type { Paths } from '../platform/paths';
import { VERSION } from '../protocol/version';
import { userEnvironment } from './launchContext';
import { workspaceFolders } from './windowState';

/** Offers `vela mcp` to VS Code's own chat. */
export function provideMcpServer(bundle: string, paths: Paths): vscode.Disposable {
  const own = { ELECTRON_RUN_AS_NODE: '1', VELA_HOME: paths.home, VELA_SESSION: null, VELA_TERMINAL: null };
  return vscode.lm.registerMcpServerDefinitionProvider('vela', {
    provideMcpServerDefinitions() {
      const server = new vscode.McpStdioServerDefinition('Vela Sessions', process.execPath, [bundle], own, VERSION);
      const [folder] = workspaceFolders();
      return [Object.assign(server, { cwd: folder === undefined ? undefined : vscode.Uri.file(folder) })];
    },
    // Its jobs and agents need what the user's shell has. VS Code keeps the definition, but not what is resolved here.
    resolveMcpServerDefinition: async (server: vscode.McpStdioServerDefinition) =>
      Object.assign(server, { env: { ...(await userEnvironment()), ...own } }),
  });
}
