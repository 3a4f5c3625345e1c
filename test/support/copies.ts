import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Conversations } from '../../extension/conversations/conversations';
import { Indexer } from '../../extension/conversations/indexer';
import { Messages } from '../../extension/conversations/messages';
import { WordIndex } from '../../extension/search/wordIndex';
import { Store } from '../../extension/store/store';
import { scratchFolder } from './files';

/** The real store, indexer and word index in this process, for tests that make thousands of reads. */
export async function openCopies({ shardLength = undefined } = {}) {
  const folder = scratchFolder();
  const store = await Store.open(join(folder, 'store.db'), () => true);
  const [conversations, messages] = [new Conversations(store), new Messages(store)];
  const words = new WordIndex(store, messages, shardLength);
  const indexer = new Indexer(store, conversations, messages);
  let count = 0;
  return {
    ...{ folder, store, conversations, messages, words },
    /** Returns a function that reads on, and gives our copy. */
    follow(agent, path, { home = folder, id = `copy ${++count}` } = {}) {
      const { number } = conversations.ensure({ agent, id, home, path, cwd: folder, project: folder, parent: null });
      const sync = () => indexer.sync(number);
      const read = async () => {
        await sync();
        const { tokens, title, skipped, problem } = conversations.get(number);
        const stored = messages
          .slice(number, 0, Infinity)
          .map(({ role, tool, text, result }) => (tool ? `${tool}: ${text} => ${result}` : `${role}: ${text}`));
        return { messages: stored, tokens, title, skipped, problem };
      };
      return Object.assign(read, { number, sync });
    },
    close() {
      store.close();
      rmSync(folder, { recursive: true });
    },
  };
}

export function useCopies(options?) {
  const current = {} as Awaited<ReturnType<typeof openCopies>>;
  setup(async () => Object.assign(current, await openCopies(options)));
  teardown(() => current.close());
  return current;
}
