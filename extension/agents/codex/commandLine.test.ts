import assert from 'node:assert/strict';
import { commandLine, commandText } from './commandLine';

suite("Codex's commands", () => {
  const pwsh = String.raw`"C:\\Program Files\\PowerShell\\7\\pwsh.exe"`;
  const powershell = String.raw`"C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe"`;

  test("are shown without the system's shell", () => {
    for (const [line, script] of [
      ["/bin/bash -lc 'ls -a'", 'ls -a'],
      [`/usr/bin/zsh -c "echo 'a'"`, "echo 'a'"],
      [`${pwsh} -Command vstat`, 'vstat'],
      [String.raw`${powershell} -NoProfile -Command "cat \"C:\\a b\""`, String.raw`cat "C:\a b"`],
    ])
      assert.equal(commandLine(line), script);
    assert.deepEqual(
      [
        ['bash', '-lc', 'ls'],
        ['pwsh.exe', '-NoProfile', '-Command', 'ls'],
        ['git', '-c', 'a=b', 'log'],
      ].map(commandText),
      ['ls', 'ls', 'git -c a=b log'],
    );
  });

  test('are shown whole with any other program, or with more than one word', () => {
    for (const line of ["/tmp/bash -lc 'ls'", String.raw`"C:\\x\\pwsh.exe" -Command ls`, `${pwsh} -Command 'a' 'b'`])
      assert.equal(commandLine(line), line);
  });
});
