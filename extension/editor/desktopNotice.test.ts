import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchFolder, writeFile } from '../../test/support/files';
import { posixTest, systemEnvironment } from '../../test/support/system';
import { showOnDesktop } from './desktopNotice';

suite('a desktop notification', () => {
  const text = String.raw`-u "<b>$(touch pwned)</b>" & \n`;
  let folder;
  setup(() => (folder = scratchFolder()));
  teardown(() => rmSync(folder, { recursive: true }));

  posixTest("gives an agent's text to the system's program as text", async () => {
    for (const program of ['notify-send', 'osascript'])
      writeFile(join(folder, program), `#!/bin/sh\nfor last; do :; done\nprintf %s "$last" > ${folder}/shown\n`, 0o755);
    await showOnDesktop(text, '', { PATH: folder });
    const escaped = String.raw`-u "&lt;b&gt;$(touch pwned)&lt;/b&gt;" &amp; \\n`;
    assert.equal(readFileSync(join(folder, 'shown'), 'utf8'), process.platform === 'darwin' ? text : escaped);
  });

  test("gives it to the user's own command in the environment", async () => {
    const source = `require('fs').writeFileSync(__dirname + '/shown', process.env.VELA_TITLE + ': ' + process.env.VELA_TEXT)`;
    const env = systemEnvironment(folder, [dirname(process.execPath)]);
    await showOnDesktop(text, `node ${writeFile(join(folder, 'show.js'), source)}`, env);
    assert.equal(readFileSync(join(folder, 'shown'), 'utf8'), `Vela Sessions: ${text}`);
  });
});
