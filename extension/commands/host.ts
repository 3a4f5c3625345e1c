import type { Conversations } from '../conversations/conversations';
import type { Indexer } from '../conversations/indexer';
import type { Messages } from '../conversations/messages';
import type { History } from '../history/history';
import type { Shelves } from '../history/shelves';
import type { Drafts } from '../mailbox/drafts';
import type { Mailbox } from '../mailbox/mailbox';
import type { Receipts } from '../mailbox/receipts';
import type { Paths } from '../platform/paths';
import type { ServerInfo } from '../protocol/methods';
import type { Search } from '../search/search';
import type { Callers } from '../sessions/callers';
import type { Catalogue } from '../sessions/catalogue';
import type { Confirmations } from '../sessions/confirmations';
import type { Launcher } from '../sessions/launcher';
import type { Runners } from '../sessions/runners';
import type { Sessions } from '../sessions/sessions';
import type { StoredSettings } from '../sessions/settings';
import type { Shells } from '../sessions/shells';
import type { Stopper } from '../sessions/stopper';
import type { Trust } from '../sessions/trust';
import type { Windows } from '../sessions/windows';
import type { Store } from '../store/store';

/** The parts of a running server that commands work with. */
export interface Host {
  info: ServerInfo;
  paths: Paths;
  store: Store;
  settings: StoredSettings;
  conversations: Conversations;
  messages: Messages;
  indexer: Indexer;
  search: Search;
  history: History;
  shelves: Shelves;
  sessions: Sessions;
  catalogue: Catalogue;
  callers: Callers;
  runners: Runners;
  launcher: Launcher;
  shells: Shells;
  stopper: Stopper;
  windows: Windows;
  confirmations: Confirmations;
  trust: Trust;
  mailbox: Mailbox;
  receipts: Receipts;
  drafts: Drafts;
  /** Ends a headless server once the current answer is out. */
  quit(): void;
}
