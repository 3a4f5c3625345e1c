import { Settings } from '../protocol/settings';
import type { Store } from '../store/store';

/** The user's settings as an editor last sent them, so that a headless server follows them too. */
export class StoredSettings {
  private settings: Settings;

  constructor(private readonly store: Store) {
    this.settings = Settings.parse(store.fact('settings') ?? {});
  }

  get current(): Settings {
    return this.settings;
  }

  put(settings: Settings): void {
    this.store.setFact('settings', settings);
    this.settings = settings;
  }
}
