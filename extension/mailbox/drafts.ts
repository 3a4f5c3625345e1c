import type { Store } from '../store/store';

/** What a person has typed into a chat and not sent. */
export class Drafts {
  constructor(private readonly store: Store) {}

  get(sessionId: string): string {
    return this.store.value<string>('SELECT text FROM drafts WHERE session = ?', sessionId) ?? '';
  }

  put(sessionId: string, text: string): void {
    if (text) this.store.run('INSERT OR REPLACE INTO drafts VALUES (?, ?)', sessionId, text);
    else this.store.run('DELETE FROM drafts WHERE session = ?', sessionId);
  }
}
