import * as vscode from 'vscode';
import { errorMessage } from '../platform/failures';

/** A notification turns `[text](command:...)` into a link that runs the command, and agents write some of this text. */
export const inertNotice = (text: string): string => text.replaceAll('](', '] (');

/** Quick picks and the status bar draw `$(name)` as an icon. */
export const inertLabel = (text: string): string => text.replaceAll('$(', '\\$(');

/** With no button, VS Code would cut it to one line, and so cut off the next step. */
export function showFailure(error: unknown): void {
  const message = errorMessage(error);
  void vscode.window
    .showErrorMessage(inertNotice(message), 'Copy')
    .then((isChosen) => isChosen && vscode.env.clipboard.writeText(message));
}
