import type { Host } from '../commands/host';
import { logFailure } from '../platform/log';
import type { Disposable } from '../platform/signal';
import type { WindowEvent } from '../protocol/window';

/** An indexing changes them many times a second, and a window's first moments belong to its sessions. */
const SETTLE_MS = 250;

/** Keeps one window told of the code graphs of its folders, and of the vaults. */
export function feedSources(host: Host, windowId: string, send: (event: WindowEvent) => void): Disposable {
  const { graphs, vaults, windows } = host;
  let timer: NodeJS.Timeout | undefined;
  let isDisposed = false;
  let sent = '';
  const foldersNow = (): string[] => windows.all.find(({ id }) => id === windowId)?.folders ?? [];
  let folders = foldersNow();

  async function flush(): Promise<void> {
    timer = undefined;
    folders = foldersNow();
    // A workspace may list a folder that has gone.
    const places = await Promise.all(folders.map((folder) => graphs.placeOf(folder).catch(() => [])));
    if (isDisposed) return;
    const event: WindowEvent = {
      type: 'sources',
      graphs: [...new Map(places.flat().map((place) => [place.checkout, graphs.status(place)])).values()],
      vaults: vaults.all().map((vault) => vaults.status(vault)),
    };
    if (sent !== (sent = JSON.stringify(event))) send(event);
  }
  const soon = (): void => void (timer ??= setTimeout(() => void flush().catch(logFailure), SETTLE_MS));

  soon();
  const subscriptions = [
    ...[graphs.changed, vaults.changed].map((signal) => signal.subscribe(soon)),
    windows.changed.subscribe(() => foldersNow().join() !== folders.join() && soon()),
  ];
  return {
    dispose() {
      isDisposed = true;
      clearTimeout(timer);
      for (const each of subscriptions) each.dispose();
    },
  };
}
