import { asStrings, parseJson } from '../extension/platform/json';
import { ARGUMENTS_VARIABLE } from '../extension/platform/windowsScripts';

/** This process's arguments, with those that PowerShell handed over. No child may take them for its own. */
export function takeArguments(): string[] {
  const handed = asStrings(parseJson(process.env[ARGUMENTS_VARIABLE] ?? '[]'));
  delete process.env[ARGUMENTS_VARIABLE];
  return [...process.argv.slice(2), ...handed];
}
