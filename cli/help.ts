import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { asObject, asString, parseJson } from '../extension/platform/json';
import { ownRuntime } from '../extension/platform/runtime';

export function wantsHelp(args: string[]): boolean {
  const options = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  return options.includes('--help') || options.includes('-h');
}

/** The server's commands as the build recorded them, so that help needs no server. */
export function declaredCommands(): { name: string; summary: string; help: string; optionsComeFirst: boolean }[] {
  const declared = asObject(parseJson(readFileSync(join(ownRuntime().folder, 'commands.json'), 'utf8')));
  return Object.entries(declared).map(([name, entry]) => ({
    name,
    summary: asString(asObject(entry).summary) ?? '',
    help: asString(asObject(entry).help) ?? '',
    optionsComeFirst: asObject(entry).optionsComeFirst === true,
  }));
}
