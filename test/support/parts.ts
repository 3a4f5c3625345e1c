import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Conversations } from '../../extension/conversations/conversations';
import { Catalogue } from '../../extension/sessions/catalogue';
import { Sessions } from '../../extension/sessions/sessions';
import { StoredSettings } from '../../extension/sessions/settings';
import { Store } from '../../extension/store/store';
import { scratchFolder } from './files';

export async function openParts(file: string, isOwner = () => true) {
  const store = await Store.open(file, isOwner);
  const [sessions, conversations] = [new Sessions(store), new Conversations(store)];
  const catalogue = new Catalogue(sessions, conversations);
  return { store, sessions, conversations, catalogue, settings: new StoredSettings(store) };
}

/** The path of a fresh store for each test. */
export function useStoreFile() {
  let folder;
  setup(() => void (folder = scratchFolder()));
  teardown(() => rmSync(folder, { recursive: true }));
  return () => join(folder, 'store.db');
}
