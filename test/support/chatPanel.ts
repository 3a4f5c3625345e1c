import assert from 'node:assert/strict';
import type { Frame } from 'playwright-core';
import { eventually } from './until';
import type { Workbench } from './workbench';

/** One session's chat panel, driven as a person would. */
export class ChatPanel {
  private constructor(readonly frame: Frame) {}

  /** The panel that the window shows for the session of this name. */
  static async find(window: Workbench, name) {
    return new ChatPanel(await window.webview(`body:has(.heading h1:text-is("${name}")) #composer`));
  }

  static async open(window: Workbench, name) {
    await window.command('Vela: Open Session…');
    await window.pickSession(name);
    return ChatPanel.find(window, name);
  }

  static async fromTab(window: Workbench, name) {
    await window.page.locator('.tabs-container .tab', { hasText: name }).click();
    return ChatPanel.find(window, name);
  }

  get composer() {
    return this.frame.locator('#composer');
  }

  get card() {
    return this.frame.locator('.card');
  }

  button(name) {
    return this.frame.getByRole('button', { name, exact: true });
  }

  /** `kind` is that of a chat item. */
  entry(kind, hasText) {
    return this.frame.locator(`article.${kind}`, { hasText }).last();
  }

  queued(hasText) {
    return this.frame.locator('[aria-label=Queue] li:not(.handing)', { hasText });
  }

  option(hasText) {
    return this.frame.getByRole('option').filter({ hasText }).first();
  }

  picker(name) {
    return this.frame.getByRole('combobox', { name });
  }

  async send(text, key = 'Enter') {
    await this.composer.fill(text);
    await this.composer.press(key);
  }

  /** Waits for an answer with this text. */
  answers(text) {
    return this.entry('assistant', text).waitFor();
  }

  /** Waits until the agent has answered so, and has ended its turn. */
  async finishes(text) {
    await this.answers(text);
    await this.button('Send').waitFor();
  }

  holdsDraft(text) {
    return eventually(async () => assert.equal(await this.composer.inputValue(), text));
  }

  /** Waits until these are all the messages that the agent was given. */
  wasTold(texts) {
    const told = this.frame.locator('article.user .typed');
    return eventually(async () => assert.deepEqual(await told.allTextContents(), texts));
  }

  /** Pastes or drops a PNG of one colour. A page may not fill the real clipboard, so the event is made here. */
  giveImage(how: 'paste' | 'drop', width, height) {
    return this.composer.evaluate(
      async (box, { how, width, height }) => {
        const canvas = new OffscreenCanvas(width, height);
        canvas.getContext('2d').fillRect(0, 0, width, height);
        const data = new DataTransfer();
        data.items.add(new File([await canvas.convertToBlob()], 'image.png', { type: 'image/png' }));
        const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
        box.dispatchEvent(how === 'paste' ? new ClipboardEvent(how, init) : new DragEvent(how, init));
      },
      { how, width, height },
    );
  }
}
