import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { asStrings } from '../platform/json';
import { isWithin } from '../platform/paths';
import { Signal } from '../platform/signal';
import type { Notice, WindowAnswer, WindowEvent, WindowRequest, WindowState } from '../protocol/window';
import type { Store } from '../store/store';
import type { SessionRecord, Sessions } from './sessions';

/** A window that went away this recently is probably reloading. */
const RELOAD_MS = 15_000;

interface Window {
  state: WindowState;
  focusedAt: number;
  send(event: WindowEvent): void;
  /** Questions that it has not answered. They get `undefined` if it goes. */
  open: Map<string, (answer: WindowAnswer | undefined) => void>;
}

function realFolder(folder: string): string {
  try {
    return realpathSync.native(folder);
  } catch {
    return folder; // a workspace may list a folder that has gone
  }
}

/** The editor windows that are connected, and the requests that need a person at one. */
export class Windows {
  readonly changed = new Signal<WindowState>();
  private readonly windows = new Map<string, Window>();
  private lastSeenAt: number;

  constructor(
    private readonly store: Store,
    private readonly sessions: Sessions,
  ) {
    // A server inside a window dies with it, and cannot say when.
    this.lastSeenAt = store.fact('window-connected') ? Date.now() : 0;
    store.setFact('window-connected', false);
  }

  get all(): WindowState[] {
    return [...this.windows.values()].map(({ state }) => state);
  }

  savedTabs(workspace: string): string[] {
    return asStrings(this.store.fact(`tabs ${workspace}`));
  }

  /** Returns what to call when the connection ends. */
  connect(state: WindowState, send: Window['send']): () => void {
    const window: Window = { state, send, focusedAt: 0, open: new Map() };
    this.store.setFact('window-connected', true);
    this.windows.set(state.id, window);
    this.take(window, state);
    return () => {
      if (this.windows.get(state.id) === window) this.windows.delete(state.id);
      this.lastSeenAt = Date.now();
      for (const settle of window.open.values()) settle(undefined);
      this.changed.emit(window.state);
      if (this.store.isOpen) this.store.setFact('window-connected', this.windows.size > 0);
    };
  }

  update(state: WindowState): void {
    const window = this.windows.get(state.id);
    if (!window) return;
    this.store.setFact(`tabs ${state.workspace}`, state.tabs);
    this.take(window, state);
  }

  answer(id: string, answer: WindowAnswer): void {
    for (const { open } of this.windows.values()) open.get(id)?.(answer);
  }

  /** It waits for one that is reloading. */
  isAnyThere(): Promise<boolean> {
    return this.changed.until(() => this.windows.size > 0, this.lastSeenAt + RELOAD_MS - Date.now());
  }

  /** The id of the window in which a session's requests are shown. */
  showing(session: SessionRecord | undefined): string | undefined {
    return this.windowOf(session)?.state.id;
  }

  /** Asks the session's window, again after a reload. `undefined` means that there is no window. */
  async ask(session: SessionRecord | undefined, request: WindowRequest): Promise<WindowAnswer | undefined> {
    for (;;) {
      await this.isAnyThere();
      const window = this.windowOf(session);
      if (!window) return undefined;
      const id = randomUUID();
      const answer = await new Promise<WindowAnswer | undefined>((resolve) => {
        window.open.set(id, resolve);
        window.send({ type: 'request', id, request });
      });
      window.open.delete(id);
      if (answer) return answer;
    }
  }

  /** Tells the window that the person is in or, if they are in none, the session's own. */
  notify(session: SessionRecord, notice: Notice): void {
    const own = this.windowOf(session);
    const focused = own?.state.focused ? own : [...this.windows.values()].find(({ state }) => state.focused);
    (focused ?? own)?.send({ type: 'notice', notice });
  }

  /** Of the window in which the session would be opened. */
  hasLightTheme(session: SessionRecord): boolean {
    return this.windowOf(session)?.state.hasLightTheme ?? false;
  }

  private take(window: Window, state: WindowState): void {
    window.state = { ...state, folders: state.folders.map(realFolder) };
    if (state.focused) window.focusedAt = Date.now();
    this.changed.emit(window.state);
  }

  /** The one that shows the session or its nearest ancestor, else one on its folder, else the last focused. */
  private windowOf(session: SessionRecord | undefined): Window | undefined {
    const windows = [...this.windows.values()].sort((a, b) => b.focusedAt - a.focusedAt);
    for (const { id, host } of this.sessions.lineage(session?.id ?? null)) {
      const showing = windows.find(
        ({ state }) => state.tabs.includes(id) || state.terminals.some(({ pid }) => pid === host?.pid),
      );
      if (showing) return showing;
    }
    const holds = (folder: string): boolean =>
      session !== undefined && (isWithin(session.cwd, folder) || isWithin(folder, session.project));
    return windows.find(({ state }) => state.folders.some(holds)) ?? windows[0];
  }
}
