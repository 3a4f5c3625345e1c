import { logFailure } from '../platform/log';
import type { Disposable } from '../platform/signal';
import type { Catalogue } from '../sessions/catalogue';
import type { SessionRecord, Sessions } from '../sessions/sessions';
import type { StoredSettings } from '../sessions/settings';
import type { Reviews } from './reviews';

const LOOK_MS = 60_000;
/** Turning the setting on must not spend tokens on all of history. */
const MAX_AGE_MS = 24 * 60 * 60_000;
const MIN_NEW_MESSAGES = 4;

interface Parts {
  settings: StoredSettings;
  sessions: Sessions;
  catalogue: Catalogue;
  reviews: Pick<Reviews, 'all' | 'isUnderWay' | 'begin'>;
  now: () => number;
}

/** If the user has turned it on, reviews sessions that have gone quiet: one at a time, and each message once. */
export class Dreamer implements Disposable {
  private readonly timer = setInterval(() => void this.look().catch(logFailure), LOOK_MS).unref();

  constructor(private readonly parts: Parts) {}

  async look(): Promise<void> {
    const { settings, sessions, catalogue, reviews, now } = this.parts;
    const { automatic, idleMinutes } = settings.current.dreaming;
    if (!automatic || reviews.all().some(({ id }) => reviews.isUnderWay(id))) return;
    // One that failed counts too, or it would be tried every minute.
    const readUpTo = (session: SessionRecord): number =>
      Math.max(0, ...reviews.all().map(({ sourceId, to }) => (sourceId === session.id ? to : 0)));
    const isDue = (session: SessionRecord): boolean => {
      const overdueMs = now() - catalogue.activeAt(session) - idleMinutes * 60_000;
      if (session.kind !== 'interactive' || session.found || overdueMs < 0 || overdueMs > MAX_AGE_MS) return false;
      const { live, state, queued, deleted, messages } = catalogue.status(session);
      const isQuiet = !live || (state === 'waiting' && queued === 0);
      return isQuiet && !deleted && messages - readUpTo(session) >= MIN_NEW_MESSAGES;
    };
    const source = sessions.all().find(isDue);
    if (!source) return;
    const from = readUpTo(source);
    await reviews.begin(source, { requestId: `dream ${source.id} ${from}`, from });
  }

  dispose(): void {
    clearInterval(this.timer);
  }
}
