import * as vscode from 'vscode';
import { errorMessage } from '../../platform/failures';

/** A picker whose items the server finds as the user types. One search runs at a time, for the latest text. */
export function livePick<Item extends vscode.QuickPickItem>(
  { title, placeholder, value = '' }: { title: string; placeholder: string; value?: string },
  search: (query: string) => Promise<Item[]>,
): Promise<Item | undefined> {
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), { title, placeholder, value });
  async function refresh(): Promise<void> {
    if (picker.busy) return;
    const query = picker.value;
    picker.busy = true;
    try {
      picker.items = (query.trim() ? await search(query) : []).map((item) => ({ ...item, alwaysShow: true }));
      picker.title = title;
    } catch (error) {
      picker.items = [];
      picker.title = errorMessage(error);
    }
    picker.busy = false;
    if (picker.value !== query) await refresh();
  }
  return new Promise<Item | undefined>((resolve) => {
    picker.onDidChangeValue(refresh);
    picker.onDidAccept(() => picker.selectedItems[0] && resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
    void refresh();
  }).finally(() => picker.dispose());
}
