import type { Host } from '../commands/host';
import { Conversations } from '../conversations/conversations';
import { Indexer } from '../conversations/indexer';
import { Messages } from '../conversations/messages';
import { History } from '../history/history';
import { Shelves } from '../history/shelves';
import { JobDisk } from '../jobs/jobDisk';
import { JobNotices } from '../jobs/jobNotices';
import { Jobs } from '../jobs/jobs';
import { JobStore } from '../jobs/jobStore';
import { JobWatcher } from '../jobs/jobWatcher';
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
    const mail = new MailStore(store);
    const indexer = new Indexer(store, conversations, messages, (whole) => mail.attribute(whole));
    const sessions = new Sessions(store);
    const catalogue = new Catalogue(sessions, conversations);
    const bindings = owned(new Bindings(sessions, conversations, indexer));
    const runners = owned(new Runners(paths, runtime, store, sessions, bindings));
    const jobStore = new JobStore(store);
    const shells = owned(new Shells(sessions, settings, (id) => jobStore.running(id).length > 0));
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
      mail,
    };
    const dispatcher = new Dispatcher(parts);
    const mailbox = new Mailbox(parts);
    const jobParts = { ...parts, jobStore, mailbox, disk: new JobDisk(paths), now: Date.now };
    const watcher = owned(new JobWatcher(jobParts));
    const jobs = new Jobs({ ...jobParts, watcher });
    const stopper = new Stopper({ ...parts, killJobs: (targets) => jobs.killAllOf(targets) });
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
      ...{ mailbox, jobs, jobStore, jobDisk: jobParts.disk, jobWatcher: watcher },
      jobNotices: new JobNotices({ ...jobParts, watcher, jobs }),
      receipts: new Receipts({ ...parts, dispatcher }),
      drafts: new Drafts(store),
    };
    new Attention(parts);
    owned(new Idleness(host));
    await Promise.all([runners.recover(), shells.recover()]);
    for (const part of [stopper, dispatcher, history, host.shelves]) part.recover();
    watcher.tick();
    owned(new FileRoute(host));
    if (sessions.live().length + jobStore.running().length === 0) await pruneRuntimes(paths, runtime);
    return { host, close };
  } catch (error) {
    close();
    throw error;
  }
}
