import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder, writeFile } from '../../test/support/world';
import { showOnDesktop } from './desktopNotice';

suite('a desktop notification', () => {
  const text = String.raw`-u "<b>$(touch pwned)</b>" & \n`;
  let folder;
  setup(() => (folder = scratchFolder()));
  teardown(() => rmSync(folder, { recursive: true }));

  test("gives an agent's text to the system's program as text", async () => {
    for (const program of ['notify-send', 'osascript'])
      writeFile(join(folder, program), `#!/bin/sh\nfor last; do :; done\nprintf %s "$last" > ${folder}/shown\n`, 0o755);
    await showOnDesktop(text, '', { PATH: folder });
    const escaped = String.raw`-u "&lt;b&gt;$(touch pwned)&lt;/b&gt;" &amp; \\n`;
    assert.equal(readFileSync(join(folder, 'shown'), 'utf8'), process.platform === 'darwin' ? text : escaped);
  });

  test("gives it to the user's own command in the environment", async () => {
    await showOnDesktop(text, `printf '%s: %s' "$VELA_TITLE" "$VELA_TEXT" > ${folder}/shown`, {});
    assert.equal(readFileSync(join(folder, 'shown'), 'utf8'), `Vela Sessions: ${text}`);
  });
});
