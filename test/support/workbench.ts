import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { until } from './until';
import { root } from './world';

const oneLine = (text) => text.replace(/\s+/g, ' ').trim();

/** One VS Code window, driven as a person would. */
export class Workbench {
  constructor(readonly page: Page) {
    page.setDefaultTimeout(45_000);
  }

  get statusItem() {
    return this.page.locator('.statusbar-item[id$="vela.status"]');
  }

  async ready(trusted = true) {
    await (trusted ? this.statusItem : this.page.locator('.activitybar a.action-label[aria-label^="Vela"]')).waitFor();
  }

  async command(title) {
    const input = this.page.locator('.quick-input-widget input').first();
    const label = this.page.locator('.quick-input-list .label-name').getByText(title, { exact: true }).first();
    // A terminal that opens meanwhile closes the palette, and one opened just after a reload may lack our commands.
    await until(`the palette to run "${title}"`, async () => {
      if (await input.isVisible()) await input.press('Escape', { timeout: 5000 });
      await this.page.locator('.command-center-center').click({ timeout: 5000 });
      await input.fill(`>${title}`, { timeout: 5000 });
      await label.click({ timeout: 5000 });
      return true;
    });
  }

  /** Runs a command that gives the keyboard to one of our pages. A palette that closes late takes it back. */
  commandFocusing(title, selector) {
    return until(`"${title}" to focus ${selector}`, async () => {
      await this.command(title);
      return this.webview(`${selector}:focus`, 10_000);
    });
  }

  /** Narrows one of our session pickers to a name, and takes it. */
  async pickSession(name) {
    await this.page.locator('.quick-input-widget input[placeholder^="Type a name"]').fill(name);
    await this.pick(name);
  }

  pick(label) {
    return this.page.locator('.quick-input-list .monaco-list-row', { hasText: label }).first().click();
  }

  async theme(name, className) {
    await this.command('Preferences: Color Theme');
    await this.page.locator('.quick-input-list .monaco-list-row', { hasText: 'Dark' }).first().waitFor();
    await this.page.locator('.quick-input-widget input').first().fill(name);
    await this.pick(name);
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
  }

  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.command('Developer: Reload Window')]);
    await this.ready();
  }

  async showSessions() {
    const icon = this.page.locator('.activitybar .action-item', { has: this.page.locator('a[aria-label^="Vela"]') });
    if ((await icon.getAttribute('aria-selected')) !== 'true') await icon.click();
  }

  row(text) {
    return this.page.locator('.sidebar .monaco-list-row', { hasText: text }).first();
  }

  /** The tree's rows, indented by depth. */
  rows() {
    return this.page.locator('.sidebar .monaco-list-row:not(.monaco-tree-sticky-row)').evaluateAll((rows) =>
      rows
        .sort((a, b) => Number(a.dataset.index) - Number(b.dataset.index))
        .map((row) => {
          const [name, description] = ['.label-name', '.label-description'].map(
            (part) => row.querySelector(part)?.textContent,
          );
          return `${'  '.repeat(Number(row.ariaLevel) - 1)}${name}${description ? ` (${description})` : ''}`;
        }),
    );
  }

  /** While the tree is being refreshed, VS Code gives a menu's command no row, so that it opens its picker instead. */
  contextMenu(rowText, action) {
    const picker = this.page.locator('.quick-input-list .monaco-list-row:visible').first();
    return until(`"${action}" to get its row`, async () => {
      if (await picker.isVisible()) await this.page.locator('.quick-input-widget input').first().press('Escape');
      await this.row(rowText).click({ button: 'right' });
      // A menu ignores the mouse for its first moments.
      await this.page.getByRole('menuitem', { name: action, exact: true }).click({ delay: 300 });
      return picker.waitFor({ timeout: 2000 }).then(
        () => false,
        () => true,
      );
    });
  }

  /** Clicks a button that shows under the mouse. A row may slide away from it, and a neighbour's tooltip then cover it. */
  hoverAction(target: Locator, name) {
    return until(`"${name}" to be clicked`, async () => {
      await this.page.mouse.move(0, 0);
      await target.hover({ timeout: 5000 });
      await target.getByRole('button', { name }).click({ timeout: 5000 });
      return true;
    });
  }

  tabs() {
    return this.page.locator('.tabs-container .tab .label-name').allTextContents();
  }

  /** One of our pages, by something that it shows. */
  webview(selector, timeoutMs?) {
    return until(
      `a page with ${selector}`,
      async () => {
        for (const frame of this.page.frames().slice(1))
          if (
            await frame
              .locator(selector)
              .first()
              .isVisible()
              .catch(() => false)
          )
            return frame;
      },
      timeoutMs,
    );
  }

  notification(text) {
    return this.page.locator('.notification-list-item', { hasText: text }).first();
  }

  /** The visible terminal of the editor area or of the panel. */
  terminal(part: 'editor' | 'panel' = 'editor') {
    const screen = this.page.locator(`.part.${part} .xterm:visible`).first();
    const text = async () =>
      (await screen.locator('.xterm-rows > div').allTextContents()).map(oneLine).filter(Boolean).join('\n');
    const shows = (pattern) =>
      until(`${pattern} in the terminal`, async () => {
        const shown = await text();
        return (
          (typeof pattern === 'string' ? shown.includes(pattern) : pattern.test(shown)) ||
          Promise.reject(new Error(shown))
        );
      });
    const press = async (key) => {
      await screen.locator('textarea').focus();
      await this.page.keyboard.press(key);
    };
    const type = async (words) => {
      await screen.locator('textarea').focus();
      await this.page.keyboard.insertText(words);
      await until(`"${words}" to be typed`, async () =>
        (await text()).replace(/\s/g, '').includes(words.replace(/\s/g, '')),
      );
    };
    // Agents take an Enter that comes on the heels of other input for part of a paste.
    const say = (words) =>
      type(words)
        .then(() => this.page.waitForTimeout(300))
        .then(() => press('Enter'));
    return { text, shows, press, type, say };
  }

  /** For a person to look at; no test compares these. */
  screenshot(name) {
    return this.page.screenshot({ path: join(root, '.cache', 'screenshots', `${name}.png`), animations: 'disabled' });
  }
}
