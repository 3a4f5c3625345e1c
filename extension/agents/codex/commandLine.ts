import { asString, asStrings } from '../../platform/json';

/** Only the system's own shells are left out, so that an approval never hides which program will run. */
const SHELLS = [
  String.raw`/(?:usr/)?bin/(?:ba|z)?sh -l?c`,
  String.raw`"C:\\\\(?:Windows\\\\System32\\\\WindowsPowerShell\\\\v1\.0\\\\powershell|Program Files\\\\PowerShell\\\\7\\\\pwsh)\.exe"(?: -NoProfile)? -Command`,
];
const ONE_WORD = String.raw`'([^']*)'|"([^"\\]*(?:\\["\\][^"\\]*)*)"|([\w./-]+)`;
const WRAPPED = new RegExp(`^(?:${SHELLS.join('|')}) (?:${ONE_WORD})$`, process.platform === 'win32' ? 'i' : '');

/** The script of `bash -lc '<script>'` or its like in PowerShell, where its quoting is plain enough to be sure of. */
export function commandLine(command: unknown): string {
  const line = asString(command) ?? '';
  const [, quoted, escaped, bare] = WRAPPED.exec(line) ?? [];
  return quoted ?? escaped?.replace(/\\(.)/g, '$1') ?? bare ?? line;
}

/** The same for a transcript, which may hold the command as words. */
export function commandText(command: unknown): string {
  const words = asStrings(command);
  const isScript = /^(-l?c|(-NoProfile )?-Command)$/.test(words.slice(1, -1).join(' '));
  return asString(command) ?? (isScript ? words.slice(-1) : words).join(' ');
}
