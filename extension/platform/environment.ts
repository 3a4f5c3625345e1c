import { delimiter } from 'node:path';

export type Environment = Record<string, string>;

export function definedVariables(env: NodeJS.ProcessEnv): Environment {
  return Object.fromEntries(Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined));
}

/** Windows spells it `Path`, and a second spelling beside that would be ignored. */
const pathName = (env: Environment): string =>
  (process.platform === 'win32' && Object.keys(env).find((name) => name.toUpperCase() === 'PATH')) || 'PATH';

export const searchPath = (env: Environment): string[] => (env[pathName(env)] ?? '').split(delimiter).filter(Boolean);

export function withSearchPath(env: Environment, folders: string[]): Environment {
  return { ...env, [pathName(env)]: [...new Set(folders)].join(delimiter) };
}
