import type { Host, KnowledgeHost } from '../commands/host';
import { Dreamer } from '../knowledge/dreamer';
import { Graphs } from '../knowledge/graphs';
import { lazyMarkdown } from '../knowledge/loadMarkdown';
import { Memories } from '../knowledge/memories';
import { NoteIndex } from '../knowledge/noteIndex';
import { Notes } from '../knowledge/notes';
import { Reviews } from '../knowledge/reviews';
import { Vaults } from '../knowledge/vaults';
import { logFailure } from '../platform/log';
import type { Runtime } from '../platform/runtime';
import type { Disposable } from '../platform/signal';
import { Schedules } from '../schedules/schedules';
import type { SessionRecord } from '../sessions/sessions';

type Given = Pick<
  Host,
  | 'paths'
  | 'store'
  | 'settings'
  | 'sessions'
  | 'catalogue'
  | 'indexer'
  | 'messages'
  | 'requesters'
  | 'windows'
  | 'runners'
  | 'stopper'
> & { runtime: Runtime; now: () => number };

/** Builds the knowledge base and the schedules. Nothing here reads a vault or starts a process. */
export function openKnowledge(given: Given, owned: <T extends Disposable>(part: T) => T): KnowledgeHost {
  const { store, runtime, windows, runners, stopper } = given;
  const markdown = lazyMarkdown(runtime);
  const index = new NoteIndex(store);
  const vaults = owned(new Vaults({ ...given, index, markdown }));
  const memories = new Memories(given);
  const reviews = owned(new Reviews({ ...given, memories }));
  owned(new Dreamer({ ...given, reviews }));
  function retire(session: SessionRecord): void {
    const isUnused = session.host?.kind === 'runner' && runners.snapshotOf(session.host)?.unusedSince;
    if (isUnused && !windows.all.some(({ tabs }) => tabs.includes(session.id)))
      stopper.stop([session], { keepJobs: true }).catch(logFailure);
  }
  return {
    ...{ markdown, vaults, memories, reviews },
    graphs: owned(new Graphs(given)),
    notes: new Notes({ store, index, vaults, markdown }),
    schedules: owned(new Schedules({ ...given, retire })),
  };
}
