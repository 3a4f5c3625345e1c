import type { Host } from '../commands/host';
import { scheduleApproved } from '../commands/schedule';
import { openApproved } from '../commands/vopen';
import { deliverApproved } from '../commands/vtell';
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
import { Approvals } from '../sessions/approvals';
import { Attention } from '../sessions/attention';
import { Bindings } from '../sessions/bindings';
import { Callers } from '../sessions/callers';
import { Catalogue } from '../sessions/catalogue';
import { Idleness } from '../sessions/idleness';
import { Launcher } from '../sessions/launcher';
import { Requesters } from '../sessions/requesters';
import { Runners } from '../sessions/runners';
import { Sessions } from '../sessions/sessions';
import { StoredSettings } from '../sessions/settings';
import { Shells } from '../sessions/shells';
import { Stopper } from '../sessions/stopper';
import { Trust } from '../sessions/trust';
import { Windows } from '../sessions/windows';
import { Spawns } from '../spawning/spawns';
import { Store } from '../store/store';
import { Effects } from '../workflows/effects';
import { Supervision } from '../workflows/supervision';
import { Workflows } from '../workflows/workflows';
import { WorkflowStore } from '../workflows/workflowStore';
import { Overview } from '../worktrees/overview';
import { Review } from '../worktrees/review';
import { Setups } from '../worktrees/setups';
import { Starter } from '../worktrees/starter';
import { Worktrees } from '../worktrees/worktrees';
import { WorktreeStore } from '../worktrees/worktreeStore';
import { FileRoute } from './fileRoute';
import { installRuntime, pruneRuntimes } from './install';
import { openKnowledge } from './knowledgeWiring';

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
    const windows = new Windows(store, sessions);
    const approvals = new Approvals(store, sessions, windows);
    const [jobStore, worktreeStore, workflowStore] = [
      new JobStore(store),
      new WorktreeStore(store),
      new WorkflowStore(store),
    ];
    const hasLeftWork = (id: string): boolean => jobStore.running(id).length + approvals.pendingOf(id).length > 0;
    const shells = owned(new Shells(sessions, settings, hasLeftWork));
    const core = {
      ...{ ...given, store, settings, conversations, messages, words, indexer, sessions, catalogue, bindings, runners },
      ...{ shells, windows, approvals, mail, jobStore, worktreeStore, workflowStore },
      trust: new Trust(store, windows),
      requesters: new Requesters(sessions, runners),
    };
    const dispatcher = new Dispatcher(core);
    const jobParts = { ...core, mailbox: new Mailbox(core), disk: new JobDisk(paths), now: Date.now };
    const watcher = owned(new JobWatcher(jobParts));
    const jobs = new Jobs({ ...jobParts, watcher });
    const running = {
      ...{ ...jobParts, watcher, jobs },
      stopper: new Stopper({ ...core, killJobs: (targets) => jobs.killAllOf(targets) }),
      launcher: new Launcher({
        ...core,
        variablesAt: (cwd) => worktreeStore.variablesAt(cwd),
        checkFolder: (cwd) => worktreeStore.checkReady(cwd),
      }),
      setups: owned(new Setups({ ...jobParts, jobs })),
      overview: owned(new Overview(core)),
    };
    const worktrees = new Worktrees(running);
    const starter = owned(new Starter({ ...running, worktrees }));
    const parts = { ...running, worktrees, starter };
    const workflows = new Workflows({ ...parts, effects: new Effects(parts) });
    const supervision = owned(new Supervision({ ...parts, workflows }));
    const history = owned(new History(core));
    const host: Host = {
      ...{ ...parts, history, workflows, jobDisk: parts.disk, jobWatcher: watcher },
      ...openKnowledge({ ...parts, runtime }, owned),
      shelves: new Shelves({ ...parts, purgeIndex: (numbers) => words.purge(numbers) }),
      search: new Search({ ...core, history }),
      callers: new Callers(core),
      jobNotices: new JobNotices(parts),
      receipts: new Receipts({ ...core, dispatcher }),
      drafts: new Drafts(store),
      review: new Review(parts),
      spawns: new Spawns(parts),
    };
    deliverApproved(host);
    openApproved(host);
    scheduleApproved(host);
    new Attention({ ...core, isSupervised: (id) => workflows.supervises(id) });
    owned(new Idleness(host));
    await Promise.all([runners.recover(), shells.recover()]);
    // Before the Trash is seen to, since an erasure takes a session's reviews along.
    host.reviews.recover();
    for (const part of [host.stopper, dispatcher, history, host.shelves, worktrees, starter, approvals, supervision])
      part.recover();
    watcher.tick();
    host.schedules.tick();
    owned(new FileRoute(host));
    if (sessions.live().length + jobStore.running().length === 0) await pruneRuntimes(paths, runtime);
    return { host, close };
  } catch (error) {
    close();
    throw error;
  }
}
