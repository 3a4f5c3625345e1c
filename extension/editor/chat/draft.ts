import type { Connection } from '../connection';
import { coalesced } from './coalesced';

const SAVE_AFTER_MS = 200;

/** What a person has typed into a chat and not sent. The server keeps it, so that it outlives the window. */
export class Draft {
  private text = '';
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly session: string,
    private readonly connection: Connection,
    private readonly report: (error: unknown) => void,
  ) {}

  async load(): Promise<string> {
    return this.timer ? this.text : (await this.connection.call('drafts.get', { session: this.session })).text;
  }

  change(text: string): void {
    this.text = text;
    this.timer ??= setTimeout(() => this.save(), SAVE_AFTER_MS);
    // What has just been sent must not come back as a draft.
    if (text === '') this.save();
  }

  save(): void {
    if (!this.timer) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.put().catch(this.report);
  }

  private readonly put = coalesced(async () => {
    await this.connection.call('drafts.put', { session: this.session, text: this.text });
  });
}
