import { pathRules, type System } from './system';

export type Environment = Record<string, string>;

export function definedVariables(env: Record<string, unknown>): Environment {
  return Object.fromEntries(
    Object.entries(env).filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
  );
}

/** Windows spells it `Path`, and a second spelling beside that would be ignored. */
const pathName = (env: Environment, system: System): string =>
  (system === 'win32' && Object.keys(env).find((name) => name.toUpperCase() === 'PATH')) || 'PATH';

export const searchPath = (env: Environment, system = process.platform): string[] =>
  (env[pathName(env, system)] ?? '').split(pathRules(system).delimiter).filter(Boolean);

export function withSearchPath(env: Environment, folders: string[], system = process.platform): Environment {
  return { ...env, [pathName(env, system)]: [...new Set(folders)].join(pathRules(system).delimiter) };
}
