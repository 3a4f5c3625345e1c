import * as vscode from 'vscode';
import { errorMessage } from '../platform/failures';

/** A notification turns `[text](command:...)` into a link that runs the command, and agents write some of this text. */
export const inertNotice = (text: string): string => text.replaceAll('](', '] (');

/** Quick picks and the status bar draw `$(name)` as an icon. */
export const inertLabel = (text: string): string => text.replaceAll('$(', '\\$(');

export function showFailure(error: unknown): void {
  void vscode.window.showErrorMessage(inertNotice(errorMessage(error)));
}
