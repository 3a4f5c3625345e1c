import type { Host } from '../commands/host';
import { Conversations } from '../conversations/conversations';
import { Indexer } from '../conversations/indexer';
import { Messages } from '../conversations/messages';
import { History } from '../history/history';
import { Shelves } from '../history/shelves';
import { Dispatcher } from '../mailbox/dispatcher';
import { Drafts } from '../mailbox/drafts';
import { MailStore } from '../mailbox/mail';
import { Mailbox } from '../mailbox/mailbox';
import { Receipts } from '../mailbox/receipts';
import type { Disposable } from '../platform/signal';
import { Search } from '../search/search';
import { WordIndex } from '../search/wordIndex';
import { Attention } from '../sessions/attention';
import { Bindings } from '../sessions/bindings';
import { Callers } from '../sessions/callers';
import { Catalogue } from '../sessions/catalogue';
import { Confirmations } from '../sessions/confirmations';
import { Idleness } from '../sessions/idleness';
import { Launcher } from '../sessions/launcher';
import { Runners } from '../sessions/runners';
import { Sessions } from '../sessions/sessions';
import { StoredSettings } from '../sessions/settings';
import { Shells } from '../sessions/shells';
import { Stopper } from '../sessions/stopper';
import { Trust } from '../sessions/trust';
import { Windows } from '../sessions/windows';
import { Store } from '../store/store';
import { FileRoute } from './fileRoute';
import { installRuntime, pruneRuntimes } from './install';

type Given = Pick<Host, 'paths' | 'info' | 'quit'> & { isOwner: () => boolean };

/** Opens the store and builds the server's parts on it. Start-up is recovery: there is no other kind. */
export async function openHost({ isOwner, ...given }: Given): Promise<{ host: Host; close(): void }> {
  const { paths } = given;
  const store = await Store.open(paths.store, isOwner);
  const disposables: Disposable[] = [];
  const owned = <T extends Disposable>(part: T): T => (disposables.push(part), part);
  const close = (): void => {
    for (const part of disposables) part.dispose();
    store.close();
  };

  try {
    const runtime = await installRuntime(paths);
    const settings = new StoredSettings(store);
    const conversations = new Conversations(store);
    const messages = new Messages(store);
    const words = new WordIndex(store, messages);
    const indexer = new Indexer(store, conversations, messages);
    const sessions = new Sessions(store);
    const catalogue = new Catalogue(sessions, conversations);
    const bindings = owned(new Bindings(sessions, conversations, indexer));
    const runners = owned(new Runners(paths, runtime, store, sessions, bindings));
    const shells = owned(new Shells(sessions, settings));
    const windows = new Windows(store, sessions);
    const parts = {
      ...given,
      store,
      settings,
      conversations,
      messages,
      words,
      indexer,
      sessions,
      catalogue,
      bindings,
      runners,
      shells,
      windows,
      trust: new Trust(store, windows),
      mail: new MailStore(store),
    };
    const dispatcher = new Dispatcher(parts);
    const stopper = new Stopper(parts);
    const history = owned(new History(parts));
    const host: Host = {
      ...parts,
      stopper,
      history,
      shelves: new Shelves({ ...parts, stopper, purgeIndex: (numbers) => words.purge(numbers) }),
      search: new Search({ ...parts, history }),
      callers: new Callers(parts),
      launcher: new Launcher(parts),
      confirmations: new Confirmations(windows),
      mailbox: new Mailbox(parts),
      receipts: new Receipts({ ...parts, dispatcher }),
      drafts: new Drafts(store),
    };
    new Attention(parts);
    owned(new Idleness(host));
    await Promise.all([runners.recover(), shells.recover()]);
    for (const part of [stopper, dispatcher, history, host.shelves]) part.recover();
    owned(new FileRoute(host));
    if (sessions.live().length === 0) await pruneRuntimes(paths, runtime);
    return { host, close };
  } catch (error) {
    close();
    throw error;
  }
}
