import { exec, execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { POWERSHELL_FLAGS } from '../platform/system';

const TITLE = 'Vela Sessions';
const TIMEOUT_MS = 10_000;

const APPLE_SCRIPT = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];
/** A toast needs a registered application, and PowerShell is one. */
const TOAST = [
  '$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]',
  "$xml = $manager::GetTemplateContent('ToastText02')",
  "$lines = $xml.GetElementsByTagName('text')",
  '$lines.Item(0).InnerText = $env:VELA_TITLE',
  '$lines.Item(1).InnerText = $env:VELA_TEXT',
  String.raw`$notifier = $manager::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe')`,
  '$notifier.Show([Windows.UI.Notifications.ToastNotification]::new($xml))',
];

export function noticeProgram(text: string, system = process.platform): [string, string[]] {
  if (system === 'darwin') return ['osascript', [...APPLE_SCRIPT.flatMap((line) => ['-e', line]), TITLE, text]];
  if (system === 'win32') return ['powershell.exe', [...POWERSHELL_FLAGS, TOAST.join('; ')]];
  // notify-send reads backslash escapes, and the desktop then reads markup.
  const inert = text.replaceAll('\\', '\\\\').replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return ['notify-send', ['--app-name', TITLE, '--', TITLE, inert]];
}

/** Shows a notification on this machine's desktop, or has the user's own command do it. The text is never code. */
export async function showOnDesktop(text: string, command: string, env = process.env): Promise<void> {
  const options = { env: { ...env, VELA_TITLE: TITLE, VELA_TEXT: text }, timeout: TIMEOUT_MS, windowsHide: true };
  await (command ? promisify(exec)(command, options) : promisify(execFile)(...noticeProgram(text), options));
}
